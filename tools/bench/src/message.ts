/** What every system carries. */
export interface Message {
  id: number;
  player: string;
  text: string;
  x: number;
  y: number;
}

/** Ids keep to seven digits, so that a message's size does not drift during a run. */
const FIRST_ID = 1_000_000;
const IDS = 9_000_000;

/** The message with this sequence number: 70 bytes as JSON, with the usual text. */
export function message(sequence: number, text = "move"): Message {
  return { id: FIRST_ID + (sequence % IDS), player: "player-0042", text, x: 12.5, y: -3.25 };
}

/** Throws unless every field arrived as it was sent. */
export function expectSame(got: Message, sent: Message): void {
  if (
    got.id !== sent.id ||
    got.player !== sent.player ||
    got.text !== sent.text ||
    got.x !== sent.x ||
    got.y !== sent.y
  ) {
    const brief = (value: Message): string => JSON.stringify(value).slice(0, 200);
    throw new Error(`expected ${brief(sent)}, but got ${brief(got)}`);
  }
}

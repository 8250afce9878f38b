import { CaseFailure } from "../failures.js";
import { valueAt } from "../templates.js";
import { lanesOf, readBatch, type Lane, type WireFrame } from "./batch.js";

const BATCH_BYTES = 32_768;

/** What one end may still send. */
class Account {
  window = 0;
  balance = 0;

  /** Books a frame that the other end sent. */
  grant({ kind, fields }: WireFrame): void {
    if (kind === "Credit") this.balance += fields.bytes as number;
    const window = valueAt(fields, "limits.window_bytes") as number | undefined;
    if (window && !this.window) this.balance = this.window = window;
  }
}

export function violation(rule: string, what: string, actual: unknown): CaseFailure {
  return new CaseFailure(`${rule}: the host sent ${what}`, { expected: "no such thing", actual });
}

/** The rules that hold for every frame a host sends, whichever case is running. */
export class Audit {
  readonly credit = { host: new Account(), peer: new Account() };
  /** What must come first on each lane, and has not yet. */
  readonly #due: Record<Lane, string[]>;
  readonly #last: Partial<Record<Lane, string>> = {};

  constructor(hostIs: "dialer" | "acceptor") {
    const opening = hostIs === "dialer" ? ["Hello", "Confirm"] : ["Accept"];
    this.#due = { Application: [...opening], Completion: [...opening] };
  }

  read(parts: Buffer[]): WireFrame[] {
    if (parts.length !== 1) throw violation("FR-2", "a message of several parts", parts.length);
    const frames = readBatch(parts[0]!);
    const offset = frames.at(-1)?.offset ?? 0;
    if (offset > BATCH_BYTES) throw violation("FR-5", "a frame in a batch that was already full", { offset });
    return frames;
  }

  fromPeer(frame: WireFrame): void {
    this.credit.host.grant(frame);
    this.credit.peer.balance -= frame.cost;
  }

  fromHost(lane: Lane, frame: WireFrame): void {
    const { kind, fields, cost } = frame;
    const { host, peer } = this.credit;
    const broken = (rule: string, when: string): CaseFailure =>
      violation(rule, `${kind} ${when}`, { [kind]: fields });
    const due = this.#due[lane];
    const last = this.#last[lane];
    if (kind === "Ping" && fields.id === 0) return;

    if (!lanesOf(kind).includes(lane)) throw broken("FR-10", `on the ${lane} lane`);
    if (last) throw broken(last === "Reject" ? "HS-12" : "SD-8", `after its ${last}`);
    if (kind === due[0]) due.shift();
    else if (due[0] && kind !== "Reject") throw broken("HS-8", `before its ${due[0]}`);
    else if (["Hello", "Accept", "Confirm"].includes(kind)) throw broken("HS-8", "out of place");
    if (kind === "Reject" || kind === "Goodbye") this.#last[lane] = kind;

    if (cost > 0 && host.balance <= 0) throw broken("FC-2", `with a balance of ${host.balance}`);
    host.balance -= cost;
    peer.grant(frame);
    if (peer.balance > peer.window) throw broken("FC-3", "for more than was due");
  }
}

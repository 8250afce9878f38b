import { connect, type ClientStatus } from "spotwire/client";
import { Game, GameEvents, type Point, type Score } from "../generated/arena.js";
import { SIZE } from "../rules.js";
import { draw } from "./draw.js";

/** Filled in by the server that bundles this. */
declare const GATEWAY_PORTS: number[];

const byId = (id: string): HTMLElement => document.getElementById(id)!;
const [form, main, canvas] = [
  document.querySelector("form")!,
  document.querySelector("main")!,
  document.querySelector("canvas")!,
];
let steer: ((dx: number, dy: number) => void) | undefined;
let myPlace: Point | undefined;

function list(id: string, scores: readonly (Score & { away?: boolean })[]): void {
  const items = scores.map(({ name, coins, away }) =>
    Object.assign(document.createElement("li"), { textContent: `${name}: ${coins}${away ? " (away)" : ""}` }),
  );
  byId(id).replaceChildren(...items);
}

function describe(status: ClientStatus): string {
  if (status.state === "open") return `Connected to ${status.url}`;
  if (status.state !== "closed") return "Connecting…";
  return status.reason === "replaced"
    ? "You are now playing in another window."
    : `Closed: ${status.reason}.`;
}

function play(name: string): void {
  // This page's own gateway first, and the other if that one goes.
  const ports = new Set([Number(location.port), ...GATEWAY_PORTS]);
  // A call fails while the connection is down, which the status line shows already.
  const ignore = (): void => {};
  const client = connect({
    url: [...ports].map((port) => `ws://127.0.0.1:${port}`),
    contract: Game,
    pushes: GameEvents,
    token: async () => (await fetch(`/login?${new URLSearchParams({ name })}`, { method: "POST" })).text(),
    on: {
      field(field) {
        myPlace = field.runners.find((runner) => runner.name === name)?.at;
        draw(canvas.getContext("2d")!, field, name);
        byId("room").textContent = `In ${field.room}`;
        list(
          "runners",
          field.runners.toSorted((a, b) => b.coins - a.coins),
        );
      },
    },
    onStatus(status) {
      byId("status").textContent = describe(status);
      if (status.state === "open")
        client.call.play({}).catch((error: Error) => (byId("status").textContent = error.message));
      if (status.state !== "closed") return;
      clearInterval(polling);
      [form.hidden, main.hidden, steer] = [false, true, undefined];
    },
  });
  const polling = setInterval(
    () => void client.call.top({}).then(({ top }) => list("top", top), ignore),
    1000,
  );
  steer = (dx, dy) => void client.call.steer({ dx, dy }).catch(ignore);
  [form.hidden, main.hidden] = [true, false];
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  play(form.querySelector("input")!.value);
});

const held = new Set<string>();
function onKey(event: KeyboardEvent): void {
  if (!steer || !event.key.startsWith("Arrow")) return;
  event.preventDefault();
  if (event.type === "keydown") held.add(event.key);
  else held.delete(event.key);
  const axis = (less: string, more: string): number => Number(held.has(more)) - Number(held.has(less));
  if (!event.repeat) steer(axis("ArrowLeft", "ArrowRight"), axis("ArrowUp", "ArrowDown"));
}
addEventListener("keydown", onKey);
addEventListener("keyup", onKey);
addEventListener("blur", () => (held.clear(), steer?.(0, 0)));

function onPointer({ buttons, offsetX, offsetY }: PointerEvent): void {
  const scale = SIZE / canvas.clientWidth;
  if (buttons && myPlace) steer?.(offsetX * scale - myPlace.x, offsetY * scale - myPlace.y);
}
canvas.addEventListener("pointerdown", onPointer);
canvas.addEventListener("pointermove", onPointer);
addEventListener("pointerup", () => steer?.(0, 0));

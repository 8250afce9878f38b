// The application of docs/deployment.md: Actors that count, so that a lost or repeated call shows.
import { contract, defineActor, request, state } from "spotwire";

export const Counter = contract("counter", { next: request<void, number>(), hang: request<void, void>() });

export const actors = [
  defineActor(Counter, {
    relocation: "preserve",
    state: state<number>({ version: 1 }),
    create: () => 0,
    handlers: {
      next: (ctx) => ++ctx.state,
      hang: () => (console.log("hanging"), new Promise<void>(() => {})),
    },
  }),
];

import { contract, defineActor, oneWay, request, state } from "spotwire";

export const Counter = contract("counter", { add: request(), spin: oneWay() });

/** An Actor that counts its calls, and tells `note` of its birth and its end. */
export function counter(note) {
  return defineActor(Counter, {
    relocation: "preserve",
    state: state({ version: 1 }),
    create(ctx) {
      note({ type: "born", id: ctx.id });
      return { count: 0 };
    },
    deactivate: (ctx, reason) => void note({ type: "ended", id: ctx.id, reason }),
    handlers: {
      add: (ctx) => ++ctx.state.count,
      spin(ctx, { ms, last }) {
        for (const end = performance.now() + ms; performance.now() < end;);
        if (last) note({ type: "spun", id: ctx.id });
      },
    },
  });
}

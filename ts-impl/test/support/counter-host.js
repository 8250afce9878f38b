// A server of counting Actors on Redis, the same whether a test runs it in its own process or in another.
import { contract, defineActor, defineSpot, oneWay, request, state } from "spotwire";
import { redisStore } from "spotwire/redis";

export const Counter = contract("counter", { step: oneWay(), check: request(), sit: request() });
export const Table = contract("table", {});
export const Beats = contract("beats", { tick: oneWay() });

/** A room that pushes its members the next number at each tick. */
const table = defineSpot(Table, {
  relocation: "preserve",
  state: state({ version: 1 }),
  create: () => 0,
  timers: { beat: { everyMs: 50, run: (ctx) => ctx.broadcast(Beats).tick(ctx.state++) } },
  handlers: {},
});

/** A step is `[sender, n]`. An Actor notes every one that is not the next of its sender. Version 2 renames the fields. */
function counter(version, durable, reach) {
  const [counts, faults] = version === 1 ? ["counts", "faults"] : ["seen", "wrong"];
  const migrate = async (old) => (
    await reach("migrate"),
    { seen: old.counts, wrong: old.faults, moves: old.moves }
  );
  const step = ({ state }, [sender, n]) => {
    if (n !== (state[counts][sender] ?? 0)) state[faults].push([sender, n]);
    state[counts][sender] = n + 1;
  };
  return defineActor(Counter, {
    relocation: "preserve",
    state: state({ version, durable, migrate: version === 1 ? undefined : migrate }),
    create: () => ({ [counts]: {}, [faults]: [], moves: 0 }),
    activate: () => (version === 1 ? undefined : reach("activate")),
    deactivate: (ctx, reason) => reason === "moved" && (ctx.state.moves++, reach("deactivate")),
    handlers: {
      step,
      sit: (ctx, tableId) => ctx.join(Table, tableId),
      check(ctx, last) {
        if (last) step(ctx, last);
        return {
          counts: ctx.state[counts],
          faults: ctx.state[faults],
          moves: ctx.state.moves,
          rid: ctx.ref.rid,
        };
      },
    },
  });
}

/** `reach(step)` is awaited at each step of a move that this host takes. */
export function counterHost({ url, namespace, version, durable, timeouts }, reach = () => {}) {
  const redis = redisStore(url, { namespace });
  const open = (options) => {
    const connection = redis.open(options);
    for (const name of ["reserveMove", "commitMove"]) {
      const operation = connection[name].bind(connection);
      connection[name] = async (...args) => {
        await reach(`before ${name}`);
        return operation(...args).finally(() => reach(`after ${name}`));
      };
    }
    return connection;
  };
  return {
    store: { open },
    timeouts,
    meshes: [{ name: "world", role: "server", spots: [table], actors: [counter(version, durable, reach)] }],
  };
}

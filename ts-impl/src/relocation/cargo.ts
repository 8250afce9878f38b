import { decodePayload, NO_BYTES } from "../calls/payload.js";
import { SpotwireError } from "../core/errors.js";
import { overLimit } from "../core/settings.js";
import { construct, wake } from "../objects/birth.js";
import { encodeState } from "../objects/durable.js";
import type { Cause } from "../objects/cause.js";
import type { LiveObject } from "../objects/live-object.js";
import { readState } from "../objects/state.js";
import { FORMAT_TAGS } from "../wire/enums.js";
import { Cargo, type Carried, type CarriedInput } from "../wire/generated/relocation.js";
import type { SessionBinding } from "../wire/generated/session.js";

/** The version of the state that the object takes along; 0 if it takes none. */
export function carriedVersion({ type: { options } }: LiveObject): number {
  return options.relocation === "preserve" ? (options.state?.version ?? 0) : 0;
}

function carried(object: LiveObject): CarriedInput {
  const { type, timers, subscriptions, createdWith } = object;
  if (type.options.relocation === "recreate") return { ...createdWith, recreate: true };
  const { state } = type.options;
  const contents = state
    ? { format: FORMAT_TAGS[state.codec.format], payload: encodeState(object, "movedStateBytes").state }
    : createdWith;
  return { ...contents, timers: timers?.pack(), subscriptions: subscriptions?.pack() };
}

/** Its binding, with what is left of any grace period. It keeps that binding here, in case it stays. */
function sessionOf(object: LiveObject): SessionBinding | undefined {
  const { sessions } = object.home;
  const binding = sessions.suspend(object);
  sessions.restore(object, binding);
  return binding;
}

/** RL-7: all that a unit takes along. It throws an error that names the object and the field, or the limit. */
export function pack(objects: readonly LiveObject[]): Uint8Array {
  const [{ home, slot }] = objects as [LiveObject];
  const cargo = Cargo.encode({
    objects: objects.map((object) => ({ ...carried(object), session: sessionOf(object) })),
  });
  const limit = home.env.limits.movedStateBytes;
  if (cargo.length <= limit) return cargo;
  throw new SpotwireError(
    "CapacityExceeded",
    overLimit(`what "${slot.id}" takes along`, cargo.length, "limits.movedStateBytes", limit),
  );
}

/**
 * RL-8: gives an object that has yet to be committed its contents. None of its turns runs, and it rejects if they do
 * not decode or migrate. It resolves to what brings the object up afterwards.
 */
export async function unpack(
  object: LiveObject,
  version: number,
  carried: Carried,
  cause: Cause,
): Promise<() => Promise<unknown>> {
  const { options, contract } = object.type;
  const { format, payload = NO_BYTES } = carried;
  if (object.durable) object.durable.unwritten = true;
  // A type that has gained a state since the source's version starts afresh.
  if (carried.recreate || (version === 0 && options.state)) {
    const args =
      payload.length > 0
        ? await decodePayload(contract.lifecycle.create, carried, "create", true)
        : undefined;
    object.rememberArguments(carried);
    return () => construct(object, args, cause).then(() => object.durable?.adopt());
  }
  if (options.state) {
    const same = version === options.state.version;
    if (same && format !== FORMAT_TAGS[options.state.codec.format])
      throw new TypeError("its codec has changed, and its version has not");
    object.state = await readState(options.state, payload, version);
    object.durable?.adopt();
  } else {
    object.rememberArguments(carried);
  }
  object.timers?.unpack(carried.timers ?? []);
  object.subscriptions?.unpack(carried.subscriptions ?? []);
  return () => wake(object, cause);
}

import type { Environment } from "../core/environment.js";
import { messageOf, SpotwireError } from "../core/errors.js";
import type { DropReason } from "../core/events.js";

const DROP_REASONS: Partial<Record<SpotwireError["code"], DropReason>> = {
  NotFound: "notFound",
  DeadlineExceeded: "slowReceiver",
  CapacityExceeded: "overLimit",
  InvalidOperation: "typeMismatch",
  ShuttingDown: "shuttingDown",
};

/**
 * Few handlers wait for a push or a one-way call. Its failure, which others can cause, must not end the process as an
 * unhandled rejection, so it is logged and counted. Whoever does wait is told as well.
 */
export function watched<Result>(
  { env }: { readonly env: Environment },
  sending: Promise<Result>,
): Promise<Result> {
  sending.catch((error: unknown) =>
    env.monitor.drop(
      (error instanceof SpotwireError && DROP_REASONS[error.code]) || "unavailable",
      messageOf(error),
    ),
  );
  return sending;
}

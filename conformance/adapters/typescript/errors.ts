import { messageOf } from "../../../ts-impl/src/core/errors.js";
import { ConfigError, SpotwireError } from "../../../ts-impl/src/index.js";

export const CANCELLED = new Error("cancelled");

/** The `error` of an answer. */
export function describe(error: unknown): object {
  if (error === CANCELLED) return { code: "Cancelled" };
  if (error instanceof SpotwireError) {
    const { code, notRun, message, detail, errorId } = error as SpotwireError;
    return { code, not_run: notRun, message, detail, error_id: errorId };
  }
  return { code: error instanceof ConfigError ? "ConfigError" : "AdapterError", message: messageOf(error) };
}

import { SpotwireError, type ErrorCode } from "../core/errors.js";
import type { Reply } from "../wire/generated/message.js";
import type { Call } from "./call.js";

/** Ids stay small integers, which are the fastest keys. They come round after a billion requests. */
const MAX_CALL_ID = 2 ** 30 - 1;

/** The requests that await a reply on one connection. */
export class PendingCalls {
  private readonly calls = new Map<number, Call>();
  private lastId = 0;

  get size(): number {
    return this.calls.size;
  }

  add(call: Call): number {
    do this.lastId = (this.lastId % MAX_CALL_ID) + 1;
    while (this.calls.has(this.lastId));
    this.calls.set(this.lastId, call);
    return this.lastId;
  }

  remove(id: number): void {
    this.calls.delete(id);
  }

  /** CL-8: a reply that nobody waits for is ignored. */
  answer(reply: Reply): void {
    this.calls.get(reply.callId)?.answer(reply);
  }

  /** Their handlers may have run, and the errors say so. */
  failAll(code: ErrorCode, cause: string): void {
    for (const call of this.calls.values())
      call.fail(new SpotwireError(code, `${call.label} got no reply: ${cause}`));
  }
}

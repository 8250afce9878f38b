import { ActorSessions } from "../../../ts-impl/src/sessions/actor-sessions.js";
import { Binding } from "../../../ts-impl/src/sessions/binding.js";
import { fault, wrap } from "../fault.js";

export const sessions = [
  fault(
    "handles-the-packets-of-a-replaced-session",
    "SS-20",
    wrap(ActorSessions, "refusal", () => undefined),
  ),
  fault(
    "does-not-tell-the-session-of-an-ended-actor",
    "SS-27",
    wrap(ActorSessions, "ended", (sessions, _, actor) => void sessions.suspend(actor)),
  ),
  fault(
    "keeps-a-session-whose-actor-was-lost",
    "SS-26",
    wrap(Binding, "check", () => {}),
  ),
];

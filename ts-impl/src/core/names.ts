import { utf8Length } from "./utf8.js";

/** FR-9: the limit on ids, names and topics. */
const MAX_NAME_BYTES = 255;

/** Says what is wrong with an id, a name or a topic, if anything. */
export function nameFault(name: unknown): string | undefined {
  if (typeof name !== "string") return `must be a string, not ${name === null ? "null" : typeof name}`;
  if (name === "") return "must not be empty";
  // Two different lone surrogates would become the same bytes.
  if (!name.isWellFormed()) return "must be well-formed Unicode";
  if (name.length * 3 <= MAX_NAME_BYTES) return undefined;
  const bytes = utf8Length(name);
  return bytes > MAX_NAME_BYTES ? `is ${bytes} bytes of UTF-8; the limit is ${MAX_NAME_BYTES}` : undefined;
}

import type { KeyValue } from "./generated/reflection.js";
import type { Named } from "./model.js";

/** What the entries of a binary schema have in common. */
export interface Definition {
  name: string;
  documentation?: string[] | undefined;
  attributes?: KeyValue[] | undefined;
  declarationFile?: string | undefined;
}

/** An attribute's value. flatc gives "0" to one that has none. */
export function attribute(definition: Definition, key: string): string | undefined {
  return definition.attributes?.find((entry) => entry.key === key)?.value;
}

/** Names go into generated code as they are, and a binary schema may come from anywhere. */
export function named({ name, documentation = [] }: Definition): Named {
  if (!/^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/.test(name)) {
    throw new Error(`the binary schema has the invalid name ${JSON.stringify(name)}`);
  }
  return {
    name: name.slice(name.lastIndexOf(".") + 1),
    doc: documentation.map((line) => line.replace(/^ /, "").trimEnd()),
  };
}

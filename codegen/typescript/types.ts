import type { Lines } from "../lines.js";
import type { Enum, Struct, Table, Type, Union } from "../model.js";
import type { Scope } from "./scope.js";
import { docComment, isBig, isInherited, key, literal, propertiesOf, quote } from "./syntax.js";

/** `type` is what decoding gives, and `input` is what encoding takes. */
export type Side = "type" | "input";

export function isBytes(type: Type): boolean {
  return "element" in type && type.element.kind === "scalar" && type.element.scalar === "uint8";
}

export function typeName(scope: Scope, type: Type, side: Side): string {
  switch (type.kind) {
    case "scalar":
      return type.scalar === "bool" ? "boolean" : isBig(type.scalar) ? "bigint" : "number";
    case "string":
      return "string";
    case "enum":
      return scope.name(type, "type");
    case "vector":
    case "array": {
      if (isBytes(type)) return scope.global("Uint8Array") + (side === "input" ? " | readonly number[]" : "");
      const name = typeName(scope, type.element, side);
      const element = type.element.kind === "union" ? `(${name} | undefined)` : name;
      if (side === "type") return `${element}[]`;
      // Typed arrays are welcome where the elements are numbers.
      return name === "number" || name === "bigint"
        ? `${scope.global("ArrayLike")}<${name}>`
        : `readonly ${element}[]`;
    }
    default:
      return scope.name(type, side);
  }
}

/** A word for the type in the name of a helper function. */
export function typeWord(scope: Scope, type: Type): string {
  if ("scalar" in type && type.kind !== "union") return type.scalar;
  if ("element" in type) return typeWord(scope, type.element);
  return type.kind === "string" ? "string" : `$${scope.name(type, "type")}`;
}

export function declareEnum(scope: Scope, type: Enum): Lines {
  const name = scope.name(type, "type");
  return [
    ...docComment(type.doc),
    `export const ${name} = {`,
    type.members.flatMap((member) => [
      ...docComment(member.doc),
      `${key(member.name)}: ${literal(type.scalar, member.value)},`,
    ]),
    "} as const;",
    // Not a union of the members: flags combine, and a newer schema may have more.
    `export type ${name} = ${typeName(scope, { kind: "scalar", scalar: type.scalar }, "type")};`,
  ];
}

function docFor(scope: Scope, type: Union | Table | Struct, side: Side): string[] {
  return docComment(side === "type" ? type.doc : [`A {@link ${scope.name(type, "type")}} to encode.`]);
}

export function declareUnion(scope: Scope, type: Union, side: Side): Lines {
  return [
    ...docFor(scope, type, side),
    `export type ${scope.name(type, side)} =`,
    type.members.flatMap((member) => [
      ...docComment(member.doc),
      `| { type: ${quote(member.name)}; value: ${typeName(scope, member.type, side)} }`,
    ]),
    [`| ${scope.support("UnknownMember")};`],
  ];
}

export function declareObject(scope: Scope, type: Table | Struct, side: Side): Lines {
  const members = propertiesOf(type).flatMap((field) => {
    const present =
      type.kind === "struct" || field.required || (side === "type" && field.default !== undefined);
    const name = typeName(scope, field.type, side);
    const inherited =
      side === "input" && isInherited(field.property)
        ? ` | ${scope.support("Inherited")}<${quote(field.property)}>`
        : "";
    return [
      ...docComment(field.doc),
      present ? `${field.property}: ${name};` : `${field.property}?: ${name}${inherited} | undefined;`,
    ];
  });
  return [
    ...docFor(scope, type, side),
    `export interface ${scope.name(type, side)} {`,
    // An interface with no members would accept any object.
    members.length > 0 ? members : ["[field: string]: never;"],
    "}",
  ];
}

// Writes and reads the values of a random schema with the `flatbuffers` package, and as flatc's JSON.
import assert from "node:assert";
import { Builder, ByteBuffer } from "flatbuffers";
import { isBytes } from "./random-schema.js";

const memberOf = (union, value) => union.members.find(({ name }) => name === value.type);
const isInline = (type) => type.method !== undefined || type.kind === "struct" || type.kind === "array";

export function build({ root, identifier }, rootValue, sizePrefixed) {
  const builder = new Builder();

  /** The builder writes back to front, into room that has been prepared. */
  function put(type, value) {
    if (type.method)
      builder[`write${type.method.replace("Uint", "Int")}`](type.kind === "bool" ? +value : value);
    else if (type.kind === "array") [...value].reverse().forEach((item) => put(type.element, item));
    else {
      let end = type.size;
      for (const field of type.fields.toReversed()) {
        builder.pad(end - field.offset - field.type.size);
        put(field.type, value[field.name]);
        end = field.offset;
      }
    }
  }
  function inline(type, value) {
    builder.prep(type.align, type.size);
    put(type, value);
    return builder.offset();
  }
  function vector({ size, align }, items, add, forced) {
    builder.startVector(size, items.length, forced || align);
    [...items].reverse().forEach(add);
    return builder.endVector();
  }
  function offsetTo(type, value) {
    // createSharedString takes "" for no string at all.
    if (type.kind === "string") return value ? builder.createSharedString(value) : builder.createString("");
    if (type.kind === "struct") return inline(type, value);
    if (type.kind === "union") return value && offsetTo(memberOf(type, value).type, value.value);
    if (type.kind === "table") return table(type, value);
    const { element, forced } = type;
    if (isInline(element)) return vector(element, value, (item) => put(element, item), forced);
    const offsets = value.map((item) => offsetTo(element, item));
    return vector(element, offsets, (offset) => (offset ? builder.addOffset(offset) : builder.addInt32(0)));
  }
  function table({ fields }, value) {
    const present = fields.filter(({ name, fallback }) => !Object.is(value[name], fallback));
    const offsets = new Map();
    for (const { name, id, type } of present.filter(({ type }) => !isInline(type))) {
      offsets.set(id, offsetTo(type, value[name]));
      if (type.element?.kind !== "union") continue;
      const addTag = (item) => builder.addInt8(item ? memberOf(type.element, item).tag : 0);
      offsets.set(id - 1, vector({ size: 1, align: 1 }, value[name], addTag));
    }
    builder.startObject(1 + (fields.at(-1)?.id ?? 0));
    for (const [id, offset] of offsets) builder.addFieldOffset(id, offset, 0);
    for (const { name, id, type } of present) {
      if (type.kind === "union") builder.addFieldInt8(id - 1, memberOf(type, value[name]).tag, 0);
      if (isInline(type)) builder.addFieldStruct(id, inline(type, value[name]), 0);
    }
    return builder.endObject();
  }

  builder.finish(table(root, rootValue), identifier, sizePrefixed);
  return builder.asUint8Array();
}

/** Also asserts that everything is aligned, as other languages' verifiers demand. */
export function read({ root, identifier }, bytes, sizePrefixed) {
  const buffer = new ByteBuffer(bytes);
  const aligned = (at, align) => assert.equal(at % align, 0, `byte ${at} is not aligned to ${align}`);

  function union(type, tag, at) {
    if (tag === 0) return undefined;
    const member = type.members.find((member) => member.tag === tag);
    return {
      type: member.name,
      value: get(member.type, member.type.kind === "struct" ? buffer.__indirect(at) : at),
    };
  }
  function list(type, at, length, tags) {
    const { element } = type;
    if (length > 0) aligned(at, type.forced || element.align);
    const items = Array.from({ length }, (_, index) =>
      tags
        ? union(element, buffer.readUint8(tags + index), at + 4 * index)
        : get(element, at + index * element.size),
    );
    return isBytes(type) ? Uint8Array.from(items) : items;
  }
  function table({ fields }, at) {
    aligned(at, 4);
    aligned(at - buffer.readInt32(at), 2);
    const find = (id) => buffer.__offset(at, 4 + 2 * id) && at + buffer.__offset(at, 4 + 2 * id);
    const field = ({ id, type, fallback }) => {
      if (!find(id)) return fallback;
      if (type.kind === "union") return union(type, buffer.readUint8(find(id - 1)), find(id));
      return get(type, find(id), type.element?.kind === "union" && buffer.__vector(find(id - 1)));
    };
    return Object.fromEntries(fields.map((each) => [each.name, field(each)]));
  }
  function get(type, at, tags) {
    aligned(at, type.align);
    if (type.kind === "bool") return buffer.readUint8(at) === 1;
    if (type.method) return buffer[`read${type.method}`](at);
    if (type.kind === "array") return list(type, at, type.length);
    if (type.kind === "struct") {
      return Object.fromEntries(type.fields.map((field) => [field.name, get(field.type, at + field.offset)]));
    }
    aligned(buffer.__indirect(at), 4);
    if (type.kind === "table") return table(type, buffer.__indirect(at));
    if (type.kind === "vector") return list(type, buffer.__vector(at), buffer.__vector_len(at), tags);
    assert.equal(bytes[buffer.__vector(at) + buffer.__vector_len(at)], 0);
    // The package's own decoding would drop a leading BOM.
    return Buffer.from(buffer.__string(at, 1)).toString();
  }

  buffer.setPosition(sizePrefixed ? 4 : 0);
  if (identifier) assert.ok(buffer.__has_identifier(identifier));
  return get(root, buffer.position());
}

export function toJson(type, value) {
  switch (type.kind) {
    case "string":
      return JSON.stringify(value);
    case "union":
      return toJson(memberOf(type, value).type, value.value);
    case "array":
    case "vector":
      return `[${[...value].map((item) => toJson(type.element, item))}]`;
    case "struct":
    case "table": {
      const fields = type.fields.flatMap(({ name, type }) => {
        if (value[name] === undefined) return [];
        const entry = `"${name}": ${toJson(type, value[name])}`;
        if (type.kind === "union") return [`"${name}_type": "${value[name].type}"`, entry];
        if (type.element?.kind !== "union") return [entry];
        return [`"${name}_type": [${value[name].map((item) => `"${item.type}"`)}]`, entry];
      });
      return `{${fields}}`;
    }
    default:
      return String(value).replace("NaN", "nan").replace("Infinity", "inf");
  }
}

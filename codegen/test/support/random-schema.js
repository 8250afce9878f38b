// Schemas from a seed. The description here shares nothing with the generator's model, so it can judge it.
import fc from "fast-check";

const integer = (name, method, size, signed) => {
  const bits = BigInt(8 * size);
  const [min, max] = signed ? [-(1n << (bits - 1n)), (1n << (bits - 1n)) - 1n] : [0n, (1n << bits) - 1n];
  return { kind: "integer", name, method, size, align: size, min, max, cast: size === 8 ? BigInt : Number };
};
const INTEGERS = [
  integer("byte", "Int8", 1, true),
  integer("ubyte", "Uint8", 1, false),
  integer("short", "Int16", 2, true),
  integer("ushort", "Uint16", 2, false),
  integer("int", "Int32", 4, true),
  integer("uint", "Uint32", 4, false),
  integer("long", "Int64", 8, true),
  integer("ulong", "Uint64", 8, false),
];
const SCALARS = [
  ...INTEGERS,
  { kind: "bool", name: "bool", method: "Uint8", size: 1, align: 1 },
  { kind: "float", name: "float", method: "Float32", size: 4, align: 4, cast: Math.fround },
  { kind: "float", name: "double", method: "Float64", size: 8, align: 8, cast: Number },
];
const OFFSET = { size: 4, align: 4 };
const STRING = { kind: "string", name: "string", ...OFFSET };
const FLOAT_DEFAULTS = { nan: NaN, inf: Infinity, "-inf": -Infinity, 0.1: 0.1, "-2.5e10": -2.5e10 };

export const isBytes = (type) => type.element?.name === "ubyte";
const roundUp = (size, align) => Math.ceil(size / align) * align;

/** @returns The schema's text, and its tables, the last of which is its root. */
export function randomSchema(seed) {
  const rolls = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 3000 });
  const below = (limit) => rolls.pop() % limit;
  const oneIn = (odds) => below(odds) === 0;
  const pick = (items) => items[below(items.length)];
  const some = (least, most, make) =>
    Array.from({ length: least + below(most - least + 1) }, (_, at) => make(at));
  const lines = [`namespace random.s${seed};`];

  const enums = some(2, 3, (index) => {
    const base = pick(INTEGERS);
    const flags = base.min === 0n && oneIn(2);
    const top = 8 * base.size - 1;
    const values = flags ? [1n, 4n, 1n << BigInt(top)] : [...new Set([base.min, 0n, 5n, base.max])];
    const members = values.map((value, at) => `M${at} = ${flags ? [0, 2, top][at] : value}`);
    lines.push(`enum E${index} : ${base.name} ${flags ? "(bit_flags)" : ""} { ${members.join(", ")} }`);
    return { ...base, name: `E${index}`, values };
  });
  const scalar = () => pick(oneIn(4) ? enums : SCALARS);

  const structs = [];
  some(2, 4, (index) => {
    let [size, align] = [0, 1];
    const fields = some(1, 4, (at) => {
      let type = structs.length > 0 && oneIn(4) ? pick(structs) : scalar();
      if (oneIn(4)) {
        const length = 1 + below(3);
        const name = `[${type.name}:${length}]`;
        type = { kind: "array", name, element: type, length, size: length * type.size, align: type.align };
      }
      const offset = roundUp(size, type.align);
      [size, align] = [offset + type.size, Math.max(align, type.align)];
      return { name: `f${at}`, type, offset };
    });
    const forced = oneIn(3) && Math.min(16, align * 2);
    align = forced || align;
    const key = oneIn(2) ? fields.find(({ type }) => type.kind === "integer") : undefined;
    const body = fields.map((field) => `${field.name}: ${field.type.name} ${field === key ? "(key)" : ""};`);
    lines.push(`struct S${index} ${forced ? `(force_align: ${forced})` : ""} { ${body.join(" ")} }`);
    structs.push({ kind: "struct", name: `S${index}`, fields, key, size: roundUp(size, align), align });
  });

  const tables = some(3, 5, (index) => ({ kind: "table", name: `T${index}`, fields: [], ...OFFSET }));
  const unions = some(1, 2, (index) => {
    const members = [pick(tables), ...some(1, 3, () => pick([...tables, ...structs, STRING]))].map(
      (type, at) => ({
        name: `V${at}`,
        tag: 1 + 3 * at,
        type,
      }),
    );
    lines.push(
      `union U${index} { ${members.map(({ name, type, tag }) => `${name}: ${type.name} = ${tag}`).join(", ")} }`,
    );
    return { kind: "union", name: `U${index}`, members, ...OFFSET };
  });

  function withDefault(type) {
    if (oneIn(4)) return { text: "null", fallback: undefined };
    if (type.kind === "bool") return oneIn(2) ? { text: "true", fallback: true } : { fallback: false };
    if (oneIn(3)) return { fallback: type.cast(0) };
    if (type.kind === "float") {
      const text = pick(Object.keys(FLOAT_DEFAULTS));
      return { text, fallback: type.cast(FLOAT_DEFAULTS[text]) };
    }
    const value = pick(type.values ?? [type.min, type.max, 7n]);
    return {
      text: type.values ? `M${type.values.indexOf(value)}` : String(value),
      fallback: type.cast(value),
    };
  }

  for (const table of tables) {
    let id = 0;
    table.fields = some(table === tables.at(-1) ? 16 : 0, table === tables.at(-1) ? 24 : 8, (at) => {
      let type = oneIn(2) ? scalar() : pick(pick([[STRING], structs, tables, unions]));
      if (type.kind === "union") id++;
      const attributes = [`id: ${id}`];
      if (oneIn(3)) {
        const forced = type.method && oneIn(3) && 16;
        if (forced) attributes.push(`force_align: ${forced}`);
        type = { kind: "vector", name: `[${type.name}]`, element: type, forced, ...OFFSET };
      }
      const field = { name: `f${at}`, id: id++, type, attributes, ...(type.method ? withDefault(type) : {}) };
      const canBeKey = type === STRING || (type.kind === "integer" && field.fallback !== undefined);
      if (canBeKey && !table.key && oneIn(3)) {
        [table.key, field.required] = [field, type === STRING];
        attributes.push("key");
      } else if (oneIn(10)) {
        field.deprecated = true;
        attributes.push("deprecated");
      } else if (["string", "vector", "struct"].includes(type.kind) && oneIn(4)) {
        field.required = true;
        attributes.push("required");
      }
      return field;
    });
    const body = table.fields.map(
      ({ name, type, text, attributes }) =>
        `  ${name}: ${type.name}${text ? ` = ${text}` : ""} (${attributes.join(", ")});`,
    );
    lines.push(`table ${table.name} {`, ...(oneIn(2) ? body.reverse() : body), "}");
    table.fields = table.fields.filter((field) => !field.deprecated);
  }

  const identifier = oneIn(2) ? "RAND" : undefined;
  lines.push(`root_type ${tables.at(-1).name};`, identifier ? `file_identifier "${identifier}";` : "");
  return { text: lines.join("\n"), root: tables.at(-1), identifier };
}

function compareKeys(left, right) {
  if (typeof left === "string") return Buffer.compare(Buffer.from(left), Buffer.from(right));
  return left < right ? -1 : 1;
}

/**
 * Values of a table, as decoding gives them.
 *
 * @param forJson - Leaves out what flatc's JSON cannot say: -0, and NONE in a vector.
 */
export function valuesOf(root, { forJson = false } = {}) {
  const made = new Map();
  function of(type, depth) {
    const id = `${type.name} ${depth}`;
    if (!made.has(id)) made.set(id, make(type, depth));
    return made.get(id);
  }
  function make(type, depth) {
    switch (type.kind) {
      case "bool":
        return fc.boolean();
      case "integer":
        return fc
          .oneof(fc.bigInt(type.min, type.max), fc.constantFrom(type.min, type.max, ...(type.values ?? [])))
          .map(type.cast);
      case "float":
        return (type.size === 4 ? fc.float() : fc.double()).map((value) => (forJson ? value + 0 : value));
      case "string":
        return fc.oneof(fc.string({ maxLength: 60, size: "max" }), fc.string({ unit: "binary" }));
      case "union":
        return fc.oneof(
          ...type.members.map(({ name, type }) => of(type, depth).map((value) => ({ type: name, value }))),
        );
      case "array":
      case "vector": {
        const { element, length } = type;
        if (depth < 0) return fc.constant(isBytes(type) ? new Uint8Array() : []);
        const item =
          element.kind === "union" && !forJson
            ? fc.option(of(element, depth), { nil: undefined })
            : of(element, depth);
        const key = type.kind === "vector" && element.key?.name;
        if (key) {
          const unique = fc.uniqueArray(item, { maxLength: 4, selector: (value) => value[key] });
          return unique.map((items) => items.toSorted((left, right) => compareKeys(left[key], right[key])));
        }
        const items = fc.array(item, { minLength: length ?? 0, maxLength: length ?? 3 });
        return isBytes(type) ? items.map((bytes) => Uint8Array.from(bytes)) : items;
      }
      default: {
        const fields = type.fields.map((field) => [
          field.name,
          type.kind === "struct" ? of(field.type, 0) : inTable(field, depth - 1),
        ]);
        return fc.record(Object.fromEntries(fields), { noNullPrototype: true });
      }
    }
  }
  function inTable({ type, required, fallback }, depth) {
    if (required) return of(type, depth);
    if (depth < 0 && ["table", "union"].includes(type.kind)) return fc.constant(undefined);
    return fc.oneof(of(type, depth), of(type, depth), fc.constant(fallback));
  }
  return of(root, 2);
}

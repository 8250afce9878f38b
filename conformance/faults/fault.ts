/** A mistake that an implementer might make, and that the suite must notice. */
export interface Fault {
  readonly name: string;
  /** The rule that it breaks. Only the cases of this rule may catch it. */
  readonly rule: string;
  readonly patches: readonly Patch[];
}

/** Changes the runtime in this process, for good. */
export type Patch = () => void;

/** A private member's type cannot be named, so its arguments are unknown. */
type Call<Self, Name> = Name extends keyof Self
  ? Self[Name] extends (...args: infer Known) => infer Result
    ? { args: Known; result: Result }
    : { args: []; result: Self[Name] }
  : { args: unknown[]; result: unknown };

type Wrapper<Self, C extends { args: unknown[]; result: unknown }> = (
  self: Self,
  original: (...args: C["args"]) => C["result"],
  ...args: C["args"]
) => C["result"];

/** Puts a wrapper in place of a method or a getter. It throws at once if the class has no such member. */
export function wrap<Self extends object, Name extends string>(
  { name: owner, prototype }: { name: string; prototype: Self },
  name: Name,
  wrapper: Wrapper<Self, Call<Self, Name>>,
): Patch {
  const member = Object.getOwnPropertyDescriptor(prototype, name) ?? {};
  const part = "get" in member ? "get" : "value";
  const original: unknown = Reflect.get(member, part);
  if (typeof original !== "function")
    throw new Error(`a fault no longer applies: ${owner} has no method or getter "${name}"`);
  function wrapped(this: Self, ...args: unknown[]): unknown {
    return Reflect.apply(wrapper, undefined, [this, (original as () => unknown).bind(this), ...args]);
  }
  return () => void Object.defineProperty(prototype, name, { ...member, [part]: wrapped });
}

export function fault(name: string, rule: string, ...patches: Patch[]): Fault {
  return { name, rule, patches };
}

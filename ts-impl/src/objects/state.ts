/** An object's state, as its definition declares it. */
export interface StateDeclaration<State> {
  readonly version: number;
  /** Only for the compiler. */
  readonly type?: State;
}

export interface StateOptions {
  /** A whole number from 1. Raise it whenever the state's shape changes. */
  readonly version: number;
}

/** Declares the type of `ctx.state`. The definition's `create` gives its first value. */
export function state<State>({ version }: StateOptions): StateDeclaration<State> {
  return { version };
}

/** What an object keeps for as long as it is up on one host, as its definition declares it. */
export interface LocalDeclaration<Local> {
  /** Only for the compiler. */
  readonly type?: Local;
}

/** Declares the type of `ctx.local`. The definition's `activate` gives its value. */
export function local<Local>(): LocalDeclaration<Local> {
  return {};
}

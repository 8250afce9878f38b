type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** `same<T>()(value)` compiles only if the value's type is exactly T, so `any` and `unknown` do not pass. */
export declare function same<Expected>(): <Actual>(
  value: Actual,
  ...mismatch: Equal<Expected, Actual> extends true ? [] : [never]
) => void;

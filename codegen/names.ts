/** `call_id`, `CallId` and `CALL_ID` all become `callId`. Underscores at either end stay. */
export function camelCase(name: string): string {
  return name.replace(/[^_](.*[^_])?/, (core) =>
    core
      .split(/_+/)
      .map((word, index) => {
        const plain = /[a-z]/.test(word) ? word : word.toLowerCase();
        if (index > 0) return capitalised(plain);
        // In `HTTPServer` the last capital starts the next word.
        return plain.replace(/^[A-Z]+(?=[A-Z][a-z])|^[A-Z]+/, (capitals) => capitals.toLowerCase());
      })
      .join(""),
  );
}

export function capitalised(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

export function snakeCase(name: string): string {
  return name.replace(/(?<=[a-z\d])(?=[A-Z])/g, "_").toLowerCase();
}

/** Hands out names that differ from each other and from those that it starts with. */
export class Names {
  readonly #taken: Set<string>;

  constructor(reserved: Iterable<string> = []) {
    this.#taken = new Set(reserved);
  }

  /** The name itself if it is free, else with underscores after it. */
  claim(wanted: string): string {
    let name = wanted;
    while (this.#taken.has(name)) name += "_";
    this.#taken.add(name);
    return name;
  }
}

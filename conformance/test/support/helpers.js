import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The command of a faulty adapter. */
export function fake(...args) {
  return [process.execPath, join(import.meta.dirname, "fake-adapter.js"), ...args];
}

/** Gives each test of a suite an empty folder, whose name has a space. */
export function useFolder() {
  let folder;
  beforeEach(() => (folder = mkdtempSync(join(tmpdir(), "spotwire conformance-"))));
  afterEach(() => rmSync(folder, { recursive: true }));
  return (...path) => join(folder, ...path);
}

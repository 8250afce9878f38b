import { expect } from "chai";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import ts from "typescript";
import { packagePath } from "#tools/package-root.js";

describe("the README", () => {
  it("has a first example that prints what it says, and exits by itself", () => {
    const [, source] = /```ts\n(.*?)```/s.exec(readFileSync(packagePath("README.md"), "utf8"));
    const { outputText: input } = ts.transpileModule(source, {
      compilerOptions: { module: "ESNext", target: "ES2023" },
    });
    const run = spawnSync(process.execPath, ["--input-type=module"], {
      input,
      cwd: packagePath(""),
      encoding: "utf8",
      timeout: 50_000,
    });
    expect(run).to.include({ status: 0, stdout: "{ high: 5 }\n", stderr: "" });
  });
});

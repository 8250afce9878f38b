import { expect } from "chai";
import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";

describe("the public types", () => {
  it("accept what is right, and refuse what is marked as wrong", () => {
    const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
    const { status, stdout } = spawnSync(process.execPath, [tsc, "-p", import.meta.dirname], {
      encoding: "utf8",
    });
    expect({ status, stdout }).to.deep.equal({ status: 0, stdout: "" });
  });
});

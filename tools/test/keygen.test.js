import { expect } from "chai";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createHost } from "spotwire";
import { packagePath } from "#tools/package-root.js";

const keygen = (...args) =>
  spawnSync(process.execPath, [packagePath("dist/tools/cli/main.js"), "keygen", ...args], {
    encoding: "utf8",
  });

describe("spotwire keygen", () => {
  it("prints a profile that a host takes as it is", () => {
    const trust = JSON.parse(keygen("--name", 'pr"od').stdout);
    expect(trust.name).to.equal('pr"od');
    expect(createHost({ meshes: [{ name: "world", trust }] }).state).to.equal("Preparing");
  });

  it("writes a file that only its owner can read, and never overwrites one", () => {
    const folder = mkdtempSync(join(tmpdir(), "spotwire keygen "));
    const file = join(folder, "trust.json");
    try {
      const publicKey = keygen("--out", file).stdout.trim();
      expect(statSync(file).mode & 0o777).to.equal(0o600);
      expect(keygen("--out", file)).to.include({ status: 1, stdout: "" });
      expect(JSON.parse(readFileSync(file, "utf8"))).to.include({ publicKey });
    } finally {
      rmSync(folder, { recursive: true });
    }
  });
});

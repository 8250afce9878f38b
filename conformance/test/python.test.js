import { expect } from "chai";
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { packagePath } from "#tools/package-root.js";

const run = promisify(execFile);

describe("the porting guide", () => {
  it("shows an adapter that passes the case that it names", async () => {
    const guide = readFileSync(packagePath("docs/porting.md"), "utf8");
    const [, program] = /```python\n(.*?)```/s.exec(guide);
    const [, command] = /```sh\nnpx spotwire (.*)\n/.exec(guide);
    const cwd = mkdtempSync(join(tmpdir(), "spotwire-porting-"));
    try {
      writeFileSync(join(cwd, "adapter.py"), program);
      const cli = packagePath("dist/tools/cli/main.js");
      const { stdout } = await run(process.execPath, [cli, ...command.split(" ")], { cwd });
      expect(stdout).to.match(/\n1 passed, 0 failed, 0 skipped\n$/);
    } finally {
      rmSync(cwd, { recursive: true });
    }
  });
});

describe("the Python example", () => {
  it("has Python and TypeScript call each other", async function () {
    // The first run installs Python's packages.
    this.timeout(300_000);
    const { stdout } = await run(process.execPath, [packagePath("dist/conformance/python/example/main.js")]);
    expect(stdout.split("\n").slice(0, 4)).to.deep.equal([
      "TypeScript: Python bids 15 in the Spot lot-7",
      "Python: for the weight 5, 15",
      "TypeScript: Python bids 6 in the Spot lot-7",
      "Python: for the weight 2, 15",
    ]);
    expect(stdout).to.match(/for the weight 0, .*a lot must weigh something/);
  });
});

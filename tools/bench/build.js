// Installs what the benchmark lacks and builds it. All output goes to standard error, which keeps
// standard output for the figures.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";

const here = import.meta.dirname;
const root = join(here, "../..");
const tsc = join(root, "node_modules/typescript/bin/tsc");

function run(cwd, program, ...args) {
  const { error, status } = spawnSync(program, args, { cwd, stdio: ["inherit", 2, 2] });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

const modified = (path) => statSync(join(here, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

run(root, process.execPath, "tools/setup/install.js");
run(root, process.execPath, tsc);
// npm writes its own copy of the lockfile last, so a broken-off install counts as missing too.
if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  console.error("Installing the benchmark's packages in tools/bench/node_modules");
  run(here, "npm", "ci", "--ignore-scripts", "--prefix", here);
}
run(here, process.execPath, tsc);

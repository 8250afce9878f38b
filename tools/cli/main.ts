#!/usr/bin/env node
import { Command } from "commander";
import { manifest } from "../package-root.js";
import { messageOf } from "../../ts-impl/src/core/errors.js";
import { registerConformance } from "./conformance.js";
import { registerCompat } from "./compat.js";
import { registerDecode } from "./decode.js";
import { registerDemo } from "./demo.js";
import { registerGen } from "./gen.js";
import { registerKeygen } from "./keygen.js";
import { registerStore } from "./store.js";

// Each command imports its own machinery when it runs, so that none pays for the others.
const program = new Command("spotwire").description(manifest.description).version(manifest.version);
registerDemo(program);
registerGen(program);
registerConformance(program);
registerKeygen(program);
registerCompat(program);
registerDecode(program);
registerStore(program);

program.parseAsync().catch((error: unknown) => {
  console.error(`spotwire: ${messageOf(error)}`);
  process.exitCode = 1;
});

// The reference adapter, with the fault that its argument names.
import { faultNamed } from "./catalogue.js";

for (const patch of faultNamed(process.argv[2]).patches) patch();
await import("../adapters/typescript/main.js");

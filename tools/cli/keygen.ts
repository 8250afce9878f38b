import { writeFileSync } from "node:fs";
import type { Command } from "commander";
import { nameFault } from "../../ts-impl/src/core/names.js";

export function registerKeygen(program: Command): void {
  program
    .command("keygen")
    .description("make a trust profile with a new CURVE key pair, as JSON for a mesh's `trust`")
    .option("--name <name>", "the profile's name, which all nodes of a mesh share", "default")
    .option("--out <file>", "write it to a new file that only you can read, and print only the public key")
    .action(async ({ name, out }: { name: string; out?: string }) => {
      const fault = nameFault(name);
      if (fault) throw new Error(`--name ${fault}`);
      const { generateTrustProfile } = await import("../../ts-impl/src/transport/trust.js");
      const profile = generateTrustProfile(name);
      const json = JSON.stringify(profile, undefined, 2);
      // "wx": a key that is in use must not be overwritten.
      if (out !== undefined) writeFileSync(out, `${json}\n`, { flag: "wx", mode: 0o600 });
      console.log(out === undefined ? json : profile.publicKey);
    });
}

import { existsSync, writeFileSync } from "node:fs";
import { Option, type Command } from "commander";
import { nameFault } from "../../ts-impl/src/core/names.js";
import type { TrustProfile } from "../../ts-impl/src/transport/trust.js";

function textOf(profile: TrustProfile): string {
  return JSON.stringify(profile, undefined, 2);
}

function save(file: string, profile: TrustProfile): void {
  // "wx": a key that is in use must not be overwritten.
  writeFileSync(file, `${textOf(profile)}\n`, { flag: "wx", mode: 0o600 });
}

async function create(name: string, out: string | undefined): Promise<void> {
  const fault = nameFault(name);
  if (fault) throw new Error(`--name ${fault}`);
  const { generateTrustProfile } = await import("../../ts-impl/src/transport/trust.js");
  const profile = generateTrustProfile(name);
  if (out !== undefined) save(out, profile);
  console.log(out === undefined ? textOf(profile) : profile.publicKey);
}

async function rotate(files: string[]): Promise<void> {
  const { rotationSteps } = await import("../../ts-impl/src/transport/trust.js");
  const { readTrustFile } = await import("./trust-file.js");
  const profiles = await Promise.all(files.map(readTrustFile));
  const plans = rotationSteps(profiles).map((steps, index) =>
    steps.map((profile, step) => ({
      file: `${files[index]!.replace(/\.json$/, "")}.${step + 1}.json`,
      profile,
    })),
  );
  const outputs = plans.flat();
  // Files of two runs would not work together, so it writes all or none.
  const taken = outputs.find(({ file }) => existsSync(file));
  if (taken) throw new Error(`${taken.file} exists; finish that rotation, or remove its files`);
  for (const { file, profile } of outputs) save(file, profile);
  for (const [index, plan] of plans.entries()) {
    const [old, fresh] = [profiles[index]!.publicKey, plan[1]!.profile.publicKey];
    console.log(
      `${plan.map(({ file }) => file).join(", ")}\n  old public key: ${old}\n  new public key: ${fresh}`,
    );
  }
}

export function registerKeygen(program: Command): void {
  program
    .command("keygen")
    .description("make a trust profile with a new CURVE key pair, as JSON for a mesh's `trust`")
    .option("--name <name>", "the profile's name, which all nodes of a mesh share", "default")
    .option("--out <file>", "write it to a new file that only you can read, and print only the public key")
    .addOption(
      new Option(
        "--rotate <files...>",
        "for each profile NAME.json, write NAME.1.json to NAME.3.json: roll these out in turn to change its key",
      ).conflicts(["name", "out"]),
    )
    .action(({ name, out, rotate: files }: { name: string; out?: string; rotate?: string[] }) =>
      files ? rotate([...new Set(files)]) : create(name, out),
    );
}

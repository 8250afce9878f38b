import { InvalidArgumentError, Option, type Command } from "commander";
import { DEFAULT_TIMEOUTS } from "../../ts-impl/src/core/settings.js";
import type { CallFlags } from "../operator/call/command.js";
import type { Callee } from "../operator/call/route.js";
import { secondsUpTo, validName, withStoreFlags } from "./flags.js";
import { includeOption } from "./gen.js";

function entries(text: string, earlier: [string, string][] = []): [string, string][] {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined) throw new InvalidArgumentError("It must be KEY=VALUE.");
  return [...earlier, [key, value!]];
}

const meshOption = (description: string): Option =>
  new Option("--mesh <name>", description).argParser(validName);

function withPeers(command: Command): Command {
  return command
    .addOption(meshOption("its mesh, if that is not clear from the store"))
    .option(
      "--peer <endpoint>",
      "dial this tcp://host:port, and use no store; may be repeated",
      (endpoint, earlier: string[] = []) => [...earlier, endpoint],
    );
}

export function registerCall(program: Command): void {
  const call = program.command("call").description("call a channel, a node, a Spot or an Actor, with JSON");

  /** @param names - What names the callee, each with its description. */
  function kind(
    name: string,
    description: string,
    names: Record<string, string>,
    calleeOf: (first: string, second: string) => Callee,
  ): Command {
    const command = call.command(name).description(description);
    for (const [each, meaning] of Object.entries(names)) command.argument(`<${each}>`, meaning, validName);
    return withStoreFlags(command)
      .argument("<packet>", "the method's name on the wire", validName)
      .argument("[payload]", "JSON, or - for standard input")
      .option("--one-way", "send a one-way message, which has no reply")
      .option("-m, --metadata <key=value>", "may be repeated", entries)
      .option(
        "--timeout <seconds>",
        "how long to wait for the reply",
        secondsUpTo(86_400),
        DEFAULT_TIMEOUTS.requestMs / 1000,
      )
      .option("--schema <file>", "the .fbs of a FlatBuffers contract; it needs flatc")
      .addOption(includeOption())
      .option("--trust <file>", "a profile from `spotwire keygen`, for a mesh that has one")
      .option("--insecure", "allow addresses beyond loopback with no encryption")
      .action(async () => {
        const { runCall } = await import("../operator/call/command.js");
        const args = command.processedArgs as [string, string, ...string[]];
        const [packet, payload] = args.slice(Object.keys(names).length);
        await runCall(calleeOf(args[0], args[1]), packet!, payload, command.opts<CallFlags>());
      });
  }
  const object = (...args: Parameters<typeof kind>): Command =>
    kind(...args).option(
      "--idempotency-key <key>",
      "for a durable object: a repeat gets the first reply",
      validName,
    );

  withPeers(
    kind("channel", "call one of the nodes that serve a channel", { channel: "its name" }, (channel) => ({
      kind: "channel",
      channel,
    })),
  ).addOption(new Option("--client-server", "call the channel on its servers' own ports").conflicts("mesh"));
  withPeers(
    kind(
      "node",
      "call one node",
      { rid: "in full, or as `spotwire status` shows it", contract: "the name of one of its node services" },
      (rid, contract) => ({ kind: "node", rid, contract }),
    ),
  );
  object("spot", "call a Spot that exists", { id: "its id" }, (id) => ({ kind: "spot", id }));
  object(
    "instance",
    "call an Instance Spot, and bring it up if it is missing",
    { type: "its contract's name", id: "its id" },
    (type, id) => ({ kind: "spot", id, type, activate: true }),
  ).addOption(meshOption("where to bring it up"));
  object("actor", "call an Actor that exists", { id: "its id" }, (id) => ({ kind: "actor", id }));
}

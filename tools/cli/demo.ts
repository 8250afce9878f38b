import type { Command } from "commander";

export function registerDemo(program: Command): void {
  program
    .command("demo")
    .description("run several hosts that call each other, and then a short conformance check")
    .option("--redis <url>", "keep ownership in this Redis, and run the servers as processes of their own")
    .action(async ({ redis }: { redis?: string }) => {
      const { runDemo } = await import("../demo/demo.js");
      await runDemo(redis);
    });
}

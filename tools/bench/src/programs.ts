import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/** The programs that this worker has started. */
export const programPids: number[] = [];

/** Starts a server such as nats-server for the life of this worker, and waits for a line of its log. */
export function startProgram(name: string, args: string[], ready: RegExp): Promise<RegExpExecArray> {
  // Debian puts servers in /usr/sbin, which only root has on its path.
  const program = spawn(name, args, { env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` } });
  programPids.push(program.pid!);

  // The whole group gets SIGTERM. Outliving the program lets this process reap it.
  let stopping = false;
  process.on("SIGTERM", () => (stopping = true));
  let lastLine = "";
  program.on("close", () => {
    if (stopping) process.exit();
    throw new Error(`${name} ended; its last line was: ${lastLine}`);
  });

  return new Promise((resolve) => {
    for (const log of [program.stdout, program.stderr]) {
      createInterface(log).on("line", (line) => {
        lastLine = line;
        const match = ready.exec(line);
        if (match) resolve(match);
      });
    }
  });
}

import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { Redis } from "ioredis";
import { descriptorCount, tcpSocketCount, threadCount } from "../proc.js";
import { usageOf, type RedisUsage } from "../redis-usage.js";
import type { Question } from "../systems/member-process.js";
import { startRedis } from "../systems/objects.js";
import { times } from "../trials.js";
import type { System, Workload } from "../workload.js";

/** A whole number of renewals (3 s) and of pings (5 s). */
const IDLE_MS = 15_000;
const MiB = 1024 * 1024;

const mean = (figures: number[]): number => figures.reduce((sum, figure) => sum + figure) / figures.length;

async function load(url: string, hosts: number): Promise<ChildProcess> {
  const member = fork(new URL("../systems/member-process.js", import.meta.url), [url, String(hosts)]);
  member.on("exit", (code, signal) => {
    if (signal !== "SIGTERM") throw new Error(`a host ended with ${signal ?? `code ${code}`}`);
  });
  await once(member, "message");
  return member;
}

const meshOf = (hosts: number): System<string> => ({
  programs: ["redis-server"],
  prepareMs: hosts * 5000,
  serve: startRedis,
  async prepare(url) {
    const redis = new Redis(url);
    const members: ChildProcess[] = [];
    await times(hosts, availableParallelism(), async () => members.push(await load(url, hosts)));
    const ask = <Answer>(question: Question): Promise<Answer[]> =>
      Promise.all(
        members.map(async (member) => (member.send(question), (await once(member, "message"))[0] as Answer)),
      );
    const each = (count: (pid: number) => number): number => mean(members.map(({ pid }) => count(pid!)));
    const sample = async (): Promise<[cpuMicros: number, redis: RedisUsage, atMs: number]> => [
      mean(await ask<number>("cpu")),
      await usageOf(redis),
      performance.now(),
    ];

    const start = performance.now();
    const formMicros = mean(await ask<number>("start"));
    const form = performance.now() - start;

    return async (ms) => {
      // V8 collects and compiles for some seconds after a start, which is not what an idle host costs.
      await pause(Math.min(ms, IDLE_MS));
      const [cpuBefore, before, from] = await sample();
      await pause(Math.min(ms, IDLE_MS));
      const [cpuAfter, after, to] = await sample();
      const seconds = (to - from) / 1000;
      const memory = await ask<NodeJS.MemoryUsage>("memory");
      return {
        form,
        "form-cpu": formMicros / 1000,
        heap: mean(memory.map(({ heapUsed }) => heapUsed)) / MiB,
        rss: mean(memory.map(({ rss }) => rss)) / MiB,
        sockets: each(tcpSocketCount),
        descriptors: each(descriptorCount),
        threads: each(threadCount),
        cpu: (cpuAfter - cpuBefore) / 1000 / seconds,
        "redis-scripts": (after.scripts - before.scripts) / seconds,
        "redis-commands": (after.commands - before.commands) / seconds,
        "redis-cpu": (after.cpuMicros - before.cpuMicros) / 1000 / seconds,
      };
    };
  },
});

export const hostGrowth: Workload = {
  once: true,
  figures: {
    form: {
      summary: "from starting that many hosts at once until each has every other as a peer",
      unit: "ms",
    },
    "form-cpu": { summary: "each host's CPU time until then", unit: "ms" },
    heap: { summary: "each host's heap", unit: "MiB" },
    rss: { summary: "each host's resident memory", unit: "MiB" },
    sockets: { summary: "each host's TCP sockets", unit: "sockets" },
    descriptors: { summary: "each host's file descriptors", unit: "descriptors" },
    threads: { summary: "each host's threads", unit: "threads" },
    cpu: { summary: "each idle host's CPU time", unit: "ms/s" },
    "redis-scripts": { summary: "what all the idle hosts send to Redis", unit: "scripts/s" },
    "redis-commands": { summary: "the same, with the commands inside the scripts", unit: "commands/s" },
    "redis-cpu": { summary: "Redis's CPU time meanwhile", unit: "ms/s" },
  },
  systems: { 5: meshOf(5), 50: meshOf(50) },
};

// What Linux knows of a process. Node can tell none of it about another process, nor count its own threads.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** The kernel reports times in hundredths of a second, whatever its own tick. */
const TICK_MICROS = 10_000;

/** User and system time of all the process's threads, in microseconds. */
export function cpuMicros(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  // The name may hold spaces and brackets. After it comes field 3; utime and stime are 14 and 15.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return (Number(fields[11]) + Number(fields[12])) * TICK_MICROS;
}

export const threadCount = (pid: number): number => readdirSync(`/proc/${pid}/task`).length;

export const descriptorCount = (pid: number): number => readdirSync(`/proc/${pid}/fd`).length;

/** Its IPv4 TCP sockets, those that listen included. */
export function tcpSocketCount(pid: number): number {
  const sockets = readFileSync(`/proc/${pid}/net/tcp`, "utf8").trim().split("\n");
  const tcp = new Set(sockets.map((line) => `socket:[${line.trim().split(/\s+/)[9]}]`));
  return readdirSync(`/proc/${pid}/fd`).filter((fd) => tcp.has(readlinkSync(`/proc/${pid}/fd/${fd}`))).length;
}

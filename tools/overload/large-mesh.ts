import { Child } from "../chaos/child.js";
import { Proxies, type Door } from "../chaos/proxies.js";
import { until } from "../until.js";
import type { MeshProcess } from "./mesh-process.js";

interface Group {
  readonly child: Child<MeshProcess>;
  readonly doors: ReadonlyMap<string, Door>;
}

/** Many hosts on real sockets, a few to a process, which reach each other through proxies. */
export class LargeMesh {
  readonly proxies = new Proxies();
  private readonly groups: Group[] = [];
  private hostCount = 0;

  constructor(private readonly redisUrl: string) {}

  get names(): string[] {
    return this.groups.flatMap(({ doors }) => [...doors.keys()]);
  }

  /** Starts a process with so many hosts, all at once. */
  async add(count: number): Promise<void> {
    const child = new Child<MeshProcess>(new URL("mesh-process.js", import.meta.url));
    const doors = new Map<string, Door>();
    this.groups.push({ child, doors });
    const listen = async (): Promise<void> => {
      const name = `h${this.hostCount++}`;
      const door = await this.proxies.door(name);
      doors.set(name, door);
      door.target = await child.ask("listen", name, door.port, this.redisUrl);
    };
    await Promise.all(Array.from({ length: count }, listen));
    await child.ask("started");
  }

  /** SIGKILL for the oldest process. */
  async killOne(): Promise<void> {
    const { child, doors } = this.groups.shift()!;
    for (const door of doors.values()) door.target = undefined;
    await child.kill();
  }

  /** Waits until each host has links to the others of its side and to nobody else, and a call crosses each link both ways. */
  async untilLinked(...sides: (readonly string[])[]): Promise<void> {
    const calls = sides.reduce((sum, { length }) => sum + length * (length - 1), 0);
    const isLinked = ([name, peers]: [string, string[]]): boolean =>
      [name, ...peers].sort().join() ===
      sides
        .find((side) => side.includes(name))!
        .toSorted()
        .join();
    await until(`there are ${calls / 2} working links`, async () => {
      const links = await Promise.all(this.groups.map(({ child }) => child.ask("links")));
      if (!links.flat().every(isLinked)) return false;
      const answers = await Promise.all(this.groups.map(({ child }) => child.ask("callAll")));
      return answers.reduce((sum, count) => sum + count) === calls;
    });
  }

  async close(): Promise<void> {
    while (this.groups.length > 0) await this.killOne();
    this.proxies.close();
  }
}

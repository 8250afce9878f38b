import type { Host, HostConfig } from "spotwire";
import { createHostOn } from "../../ts-impl/src/host/create-host.js";
import { systemPlatform } from "../../ts-impl/src/host/platform.js";

/** A host as from `createHost`, which advertises a door and has its name in its RID. `port` is where it really listens. */
export function proxiedHost(
  name: string,
  doorPort: number,
  config: HostConfig,
): { host: Host; port: Promise<number> } {
  const platform = systemPlatform();
  const { transport } = platform;
  const listen = transport.listen.bind(transport);
  const port = new Promise<number>((resolve) => {
    transport.listen = async (...args) => {
      const listener = await listen(...args);
      resolve(listener.port);
      return listener;
    };
  });
  const meshes = config.meshes?.map((mesh) => ({
    ...mesh,
    ridPrefix: name,
    advertise: `tcp://127.0.0.1:${doorPort}`,
  }));
  return { host: createHostOn(platform, { ...config, meshes }), port };
}

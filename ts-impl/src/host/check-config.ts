import { missingHandlers } from "../calls/handlers.js";
import type { ChannelService } from "../channels/service.js";
import type { Contract } from "../contract/contract.js";
import { nameFault } from "../core/names.js";
import {
  DEFAULT_LIMITS,
  DEFAULT_TIMEOUTS,
  weightFault,
  type Limits,
  type Timeouts,
} from "../core/settings.js";
import { checkNetwork, checkPeer } from "./check-network.js";
import type { HostConfig, MeshConfig } from "./config.js";
import { Faults, UniqueNames } from "./faults.js";

export function isServed(channel: ChannelService | Contract): channel is ChannelService {
  return "kind" in channel && channel.kind === "channel";
}

function checkMesh(faults: Faults, path: string, mesh: MeshConfig, channelNames: UniqueNames): void {
  faults.add(`${path}.name`, nameFault(mesh.name));
  if (mesh.rid !== undefined) {
    faults.add(`${path}.rid`, nameFault(mesh.rid));
    faults.add(
      `${path}.ridPrefix`,
      mesh.ridPrefix !== undefined && "is for automatic RIDs, and `rid` is set",
    );
  }
  checkNetwork(faults, path, mesh);
  for (const [peerPath, peer] of faults.items(`${path}.peers`, mesh.peers))
    checkPeer(faults, peerPath, peer, mesh);

  for (const [channelPath, channel] of faults.items(`${path}.channels`, mesh.channels)) {
    if (isServed(channel)) {
      channelNames.claim(channelPath, channel.contract.name);
      faults.addAll(missingHandlers(channel.contract, channel.handlers, channelPath));
      if (channel.weight !== undefined) faults.add(`${channelPath}.weight`, weightFault(channel.weight));
    } else if (channel.methods) {
      channelNames.claim(channelPath, channel.name);
    } else {
      faults.add(channelPath, "must come from serve(), or be a contract");
    }
  }

  const serviceNames = new UniqueNames(faults);
  for (const [servicePath, service] of faults.items(`${path}.nodeServices`, mesh.nodeServices)) {
    if (service.kind === "node") {
      serviceNames.claim(servicePath, service.contract.name);
      faults.addAll(missingHandlers(service.contract, service.handlers, servicePath));
    } else {
      faults.add(servicePath, "must come from serveNode()");
    }
  }
}

function checkFunctions(faults: Faults, { logger, logLevel, interceptors }: HostConfig): void {
  const mustBeFunction = (path: string, value: unknown): void =>
    faults.add(path, typeof value !== "function" && "must be a function");
  if (logger) {
    for (const level of ["debug", "info", "warn", "error"] as const)
      mustBeFunction(`logger.${level}`, Reflect.get(Object(logger), level));
    faults.add("logLevel", logLevel !== undefined && "is for the default logger; set the level on your own");
  }
  for (const direction of ["outgoing", "incoming"] as const) {
    for (const [path, interceptor] of faults.items(`interceptors.${direction}`, interceptors?.[direction])) {
      mustBeFunction(path, interceptor);
    }
  }
}

/** A setting that is present but undefined, as from an unset environment variable, keeps its default. */
function withDefaults<T extends object>(defaults: T, given: Partial<T> | undefined): T {
  return {
    ...defaults,
    ...Object.fromEntries(Object.entries(given ?? {}).filter(([, value]) => value !== undefined)),
  };
}

/** ER-6: throws a ConfigError with every fault, or gives the settings with their defaults filled in. */
export function checkConfig(config: HostConfig): { timeouts: Timeouts; limits: Limits } {
  const faults = new Faults();
  faults.checkShape("", config);
  if (typeof config !== "object" || config === null) faults.throwIfAny();

  const meshNames = new UniqueNames(faults);
  // CH-1: a caller names only the channel, so each belongs to one mesh.
  const channelNames = new UniqueNames(faults);
  for (const [path, mesh] of faults.items("meshes", config.meshes)) {
    meshNames.claim(`${path}.name`, mesh.name);
    checkMesh(faults, path, mesh, channelNames);
  }
  checkFunctions(faults, config);

  const timeouts = withDefaults(DEFAULT_TIMEOUTS, config.timeouts);
  const { pingMs, deadMs, redialMinMs, redialMaxMs } = timeouts;
  faults.add("timeouts.deadMs", deadMs <= pingMs && `is ${deadMs}, and must be more than pingMs (${pingMs})`);
  faults.add(
    "timeouts.redialMaxMs",
    redialMaxMs < redialMinMs && `is ${redialMaxMs}, and must be at least redialMinMs (${redialMinMs})`,
  );
  faults.throwIfAny();
  return { timeouts, limits: withDefaults(DEFAULT_LIMITS, config.limits) };
}

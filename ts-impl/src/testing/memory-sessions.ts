import type { ConnectionHandler, Dial } from "../client/connection.js";
import type { GatewayListeners } from "../host/platform.js";
import type { ClientConnection } from "../sessions/connection.js";
import type { Gateway } from "../sessions/gateway.js";
import type { Connections, End, EndHandler } from "./connections.js";
import type { Machine } from "./machine.js";

function handlerFor(handler: ConnectionHandler): EndHandler {
  return { message: (bytes) => handler.packet(bytes), closed: (cause) => handler.closed(cause) };
}

/** Whoever closes a session's connection is told so too, as by a socket. */
function connectionOver(end: End, machine: Machine): ClientConnection {
  const close = (): void => {
    const { handler } = end;
    if (!end.isOpen) return;
    end.close();
    machine.defer(() => handler?.closed("the connection was closed here"));
  };
  return {
    unsentBytes: 0,
    congested: false,
    send: (packet) => end.send(packet),
    setReading() {},
    close,
    destroy: close,
  };
}

/** A gateway's ports in memory, whatever their schemes. */
export function listenersInMemory(
  connections: Connections,
  machine: Machine,
  gateway: Gateway,
): GatewayListeners {
  const ports: number[] = [];
  const accept = (end: End): void =>
    gateway.accept({ remoteAddress: "127.0.0.1", headers: {} }, (handler) => {
      end.handler = handlerFor(handler);
      return connectionOver(end, machine);
    });
  const listen = (port: number): string => {
    ports.push(connections.listen(machine, port, accept));
    return `ws://127.0.0.1:${ports.at(-1)}`;
  };
  return {
    listen: ({ port }) => new Promise((resolve) => resolve(listen(port))),
    attach() {
      throw new Error("a test cluster has no HTTP server; give the gateway `listen` in place of `server`");
    },
    stop: () => ports.splice(0).forEach((port) => connections.unlisten(port)),
  };
}

export function dialInMemory(connections: Connections, machine: Machine): Dial {
  return (url, handler) =>
    connectionOver(connections.dial(machine, Number(new URL(url).port), handlerFor(handler)), machine);
}

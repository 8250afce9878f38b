/**
 * The real runtime in memory, on a clock that tests move.
 *
 * @module spotwire/testing
 */
export { testCluster } from "./cluster.js";
export type { LogLine, TestCluster, TestClusterOptions, TestHostConfig } from "./cluster.js";
export { stub, type Stub, type StubCall } from "./stub.js";
export type { TestClock } from "./virtual-time.js";

import { createHost } from "spotwire";

// EXAMPLE docs/store.md
const host = createHost({ store, meshes: [{ name: "world", role: "server" }] });
await host.start();
await host.shutdown();

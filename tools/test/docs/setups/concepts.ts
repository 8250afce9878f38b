// EXAMPLE docs/concepts.md#two-processes
await Promise.all([client.shutdown(), server.shutdown()]);

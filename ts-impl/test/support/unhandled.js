// Mocha lets an unhandled rejection pass, and it would end a user's process. As an exception it fails the test.
process.on("unhandledRejection", (reason) => {
  throw reason;
});

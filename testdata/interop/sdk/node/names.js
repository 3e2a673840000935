// The Go test runs two copies at once, and reads the names in the traces.

describe("billing", () => {
  test("charges", withCluster({}, () => {}));
  test("refunds", async () => await (await start()).stop());
});

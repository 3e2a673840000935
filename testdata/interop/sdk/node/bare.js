// Tests that call start themselves. The Go test puts each runner's imports, and its timed, in front.

const shared = await start();

describe("one cluster", () => {
  beforeEach((t) => shared.reportOnFailure(t));

  test("fails", async () => {
    await shared.createTopic("of-a-shared-cluster");
    assert.fail();
  });

  timed("times out", async () => {
    await shared.createTopic("of-a-timeout");
    await shared.waitRecords("of-a-timeout", 1, { timeout: "5s" });
  });
});

test("fails and stops its cluster", async (t) => {
  const kafsim = await start({ topics: ["of-a-stopped-cluster"] });
  kafsim.reportOnFailure(t);
  await kafsim.stop();
  assert.fail();
});

test("passes", async (t) => {
  (await start({ topics: ["of-a-pass"] })).reportOnFailure(t);
});

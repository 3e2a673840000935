// Each test ends in its own way. The Go test puts each runner's imports, and its timed, in front.

const options = { topics: ["orders"] };

test("passes", withCluster(options, (kafsim) => kafsim.createTopic("of-a-pass")));

test("fails an assert", withCluster(options, async (kafsim) => {
  await kafsim.createTopic("of-an-assert");
  const producer = new Kafka({ brokers: kafsim.brokers, logLevel: 0, retry: { initialRetryTime: 10 } }).producer();
  kafsim.defer(() => producer.disconnect());
  await producer.connect();
  await kafsim.alterTopic("orders", { configs: { "min.insync.replicas": 2 } });
  await producer.send({ topic: "orders", acks: 1, messages: [{ value: "paid" }] });
  assert.deepStrictEqual({ total: "got this" }, { total: "wanted that" });
}));

test("fails an expect", withCluster(options, async (kafsim) => {
  await kafsim.createTopic("of-an-expect");
  expect(["got one"]).toEqual(["wanted another"]);
}));

timed("times out", withCluster(options, async (kafsim) => {
  kafsim.defer(() => console.log("cleaned up after", "the timeout"));
  await kafsim.createTopic("of-a-timeout");
  await kafsim.waitRecords("orders", 1, { timeout: "1h" });
}));

test("passes and forgets its cluster", async () => {
  const kafsim = await start(options);
  await kafsim.produce("orders", { value: new Uint8Array([255]), timestamp: new Date() });
  const [record] = await kafsim.consume("orders", { since: new Date(0) });
  assert.strictEqual(record.valueBytes[0], 255);
});

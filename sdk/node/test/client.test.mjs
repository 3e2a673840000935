import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { start, withCluster } from "kafsim";
import { kafka, producer, tempDir } from "./helpers.mjs";

const on = (name, options, body) => test(name, withCluster({ topics: ["orders"], ...options }, body));
const soon = Date.now() + 1_800_000;
const values = (records) => records.map((record) => record.value);

on("records come back as they were stored", {}, async (kafsim) => {
  const binary = Buffer.from([0, 255]);
  const headers = [
    { key: "h", value: binary },
    { key: "h", value: "é" },
    { key: "none", value: null },
  ];
  const stored = await kafsim.produce("orders", [
    "",
    new Uint8Array([9, 0, 255]).subarray(1),
    { key: "k", value: null, headers, timestamp: new Date(soon) },
    { key: binary, value: { total: 12 }, headers: { try: 2 }, partition: 0 },
  ]);
  assert.deepEqual(stored.records.at(-1), { partition: 0, offset: 3 });
  const [empty, bytes, tombstone, json] = await kafsim.consume("orders");
  assert.deepEqual([empty.key, empty.value, empty.headers], [null, "", {}]);
  assert.deepEqual(bytes.valueBytes, binary);
  assert.deepEqual([tombstone.key, tombstone.value, tombstone.timestamp], ["k", null, soon]);
  assert.deepEqual([tombstone.headers, tombstone.rawHeaders[0].value], [{ h: "é", none: null }, binary]);
  assert.deepEqual([json.keyBytes, json.value, json.headers], [binary, '{"total":12}', { try: "2" }]);

  assert.deepEqual(values(await kafsim.consume("orders", { since: new Date(soon - 1) })), [null]);
  assert.equal((await kafsim.consume("orders", { header: ["try=2"] }))[0].offset, 3);
  await assert.rejects(kafsim.produce("orders", { total: 12 }), { status: 400, message: /total/ });
});

on("consume and waitRecords read every page", {}, async (kafsim) => {
  const all = Array.from({ length: 12000 }, (_, i) => String(i));
  const waiting = kafsim.waitRecords("orders", 2);
  await kafsim.produce("orders", all);
  assert.ok((await kafsim.consumePage("orders")).more);
  assert.deepEqual(values(await waiting), all);
  assert.deepEqual(values(await kafsim.consume("orders", { offset: 1 })), all.slice(1));
  assert.deepEqual(values(await kafsim.consume("orders", { offset: -2 })), all.slice(-2));
});

on("consume does not pass over a partition with no leader", {}, async (kafsim) => {
  await kafsim.killBroker(1);
  await assert.rejects(kafsim.consume("orders"), /no leader for partitions 0/);
});

on("records are encoded and decoded with the registry", {}, async (kafsim) => {
  await kafsim.registerSchema("orders-value", {
    type: "record",
    name: "Order",
    fields: [{ name: "total", type: "int" }],
  });
  await kafsim.produce("orders", { value: { total: 12 } }, { valueSchema: "orders-value" });
  const [record] = await kafsim.waitRecords("orders", 1, { decode: true });
  assert.deepEqual([record.decodedValue, record.valueSchema.id, record.valueBytes[0]], [{ total: 12 }, 1, 0]);
});

on("a refusal has kafsim's message, its status and the caller's line", {}, async (kafsim) => {
  await assert.rejects(kafsim.topic("ordres"), { name: "KafsimError", status: 404, message: /ordres/ });
  await assert.rejects(kafsim.waitRecords("orders", 1, { timeout: 0.5 }), { status: 409, message: /0 of 1 records/ });
  await assert.rejects(kafsim.createTopic("a", { partition: 2 }), { status: 400, message: /partitions/ });
  await assert.rejects(kafsim.audit({ stict: true }), { status: 400, message: /strict/ });
  await assert.rejects(async () => await kafsim.killBroker(9), { stack: /client\.test\.mjs/ });
});

on("names, settings, durations and times are encoded", {}, async (kafsim) => {
  await kafsim.produce("orders", ["a", { value: "b", timestamp: soon }]);
  for (const [id, to, offset] of [
    ["a/b c?%", 1, 1],
    ["..", new Date(soon - 1), 1],
    [".", "latest", 2],
  ]) {
    assert.equal((await kafsim.resetGroup(id, to, { topic: "orders" }))[0].to, offset);
    assert.equal((await kafsim.group(id)).id, id);
  }
  const topic = await kafsim.createTopic("short", { configs: { "retention.ms": 1000, preallocate: true } });
  assert.deepEqual(topic.configs, { "retention.ms": "1000", preallocate: "true" });
  await kafsim.advanceClock(1500);
  assert.equal((await kafsim.advanceClock("1m")).clockAhead, "1m1.5s");
});

on("waitGroup waits for a consumer", {}, async (kafsim) => {
  const handled = [];
  const consumer = kafka(kafsim).consumer({ groupId: "billing", maxWaitTimeInMs: 50 });
  kafsim.defer(() => consumer.disconnect());
  await consumer.subscribe({ topic: "orders", fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void handled.push(String(message.value)) });
  await kafsim.produce("orders", "paid");
  await kafsim.waitGroup("billing", { members: 1, lag: 0 });
  assert.deepEqual(handled, ["paid"]);
  assert.match(await kafsim.report(), /billing: Stable, members 1, lag 0\n/);
});

on("a fault lasts for its block", {}, async (kafsim) => {
  const fault = { action: "drop-response", api: "Produce", times: 1 };
  const client = await producer(kafsim);
  const [sent] = await kafsim.withFault(fault, () => client.send({ topic: "orders", messages: [{ value: "paid" }] }));
  assert.equal(sent.baseOffset, "1");
  await assert.rejects(
    kafsim.withFault(fault, () => assert.fail("in the block")),
    /in the block/,
  );
  assert.deepEqual(await kafsim.faults(), []);
  await kafsim.withFault(fault, () => kafsim.clearFaults());
});

on("an outage lasts for its block", { brokers: 3, topics: ["orders:1:3"] }, async (kafsim) => {
  const state = async (id) => (await kafsim.status()).brokers[id - 1].state;
  for (const [action, during] of Object.entries({ kill: "killed", stop: "stopped", freeze: "frozen" })) {
    const { leader } = (await kafsim.topic("orders")).partitions[0];
    assert.equal(await kafsim.withOutage({ action, leaderOf: "orders" }, ({ id }) => state(id)), during);
    assert.equal(await state(leader), "running");
  }
  await kafsim.withOutage({ action: "kill", broker: 2 }, () => kafsim.startBroker(2));
});

on("the audit's findings fail assertAuditClean", { brokers: 2, topics: ["orders:1:2"] }, async (kafsim) => {
  await kafsim.alterTopic("orders", { configs: { "min.insync.replicas": 2 } });
  await (await producer(kafsim)).send({ topic: "orders", acks: 1, messages: [{ value: "paid" }] });
  await kafsim.assertAuditClean();
  await kafsim.assertAuditClean({ strict: true, ignore: ["weak-durability"] });
  const message = /warning weak-durability: .*shop.*\n +Fix: .*acks/;
  await assert.rejects(kafsim.assertAuditClean({ strict: true }), { name: "AssertionError", message });
  assert.match(await kafsim.report(), message);
});

test("events are listed and followed", async (t) => {
  const kafsim = await start({ topics: ["orders"] });
  t.after(() => kafsim.stop());
  const after = (await kafsim.events()).at(-1).seq;
  const following = kafsim.followEvents({ after, topic: "refunds" });
  const next = following.next();
  await kafsim.createTopic("other");
  await kafsim.createTopic("refunds");
  assert.deepEqual((await next).value, (await kafsim.events({ topic: "refunds" }))[0]);
  await following.return();

  const aborting = new AbortController();
  await assert.rejects(async () => {
    for await (const _ of kafsim.followEvents({ signal: aborting.signal })) aborting.abort(new Error("enough"));
  }, /enough/);
  await assert.rejects(kafsim.events({ kind: ["nonsense"] }), { status: 400 });
  for await (const _ of kafsim.followEvents()) await kafsim.stop();
});

on("a snapshot is saved and loaded, as bytes or a file", {}, async (kafsim, t) => {
  const file = join(tempDir(t), "orders.kafsim");
  await kafsim.produce("orders", "kept");
  for (const snapshot of [await kafsim.saveSnapshot(file), file]) {
    await kafsim.produce("orders", "dropped");
    await kafsim.loadSnapshot(snapshot);
    assert.deepEqual(values(await kafsim.consume("orders")), ["kept"]);
  }
  await withCluster({ snapshot: file }, async (copy) => assert.equal((await copy.consume("orders")).length, 1))();
});

on("tokens and metrics", { args: ["--oauth-client=app:a&b"] }, async (kafsim) => {
  assert.equal((await kafsim.issueToken("app", "a&b")).access_token.split(".").length, 3);
  await assert.rejects(kafsim.issueToken("app", "wrong"), { status: 401 });
  assert.match(await kafsim.metrics(), /^kafsim_/m);
});

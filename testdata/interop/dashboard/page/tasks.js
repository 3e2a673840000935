// The daily work.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { promisify } from "node:util";
import { check, orderSchema, times } from "./stage.js";

check("the first screen has a command that connects, for each listener", "listeners", async (page) => {
  await page.visit("");
  await page.catchExports();
  for (const listener of ["HOST", "SECURE"]) {
    await page.use(listener);
    await page.shows(`pre[aria-label="kcat on ${listener}"]`);
    await page.use("Copy the snippet");
    const copied = await page.evaluate(() => window.copied);
    assert.equal(copied.includes("SASL_PLAINTEXT"), listener === "SECURE");
    const command = copied.replace("PASSWORD", "app-secret").replace("USER", "app");
    assert.match((await promisify(execFile)("sh", ["-c", command])).stdout, /topic "orders"/);
  }
  await page.tab("Java");
  await page.shows(".snippet pre", "sasl.jaas.config=");
  await page.screenshot("listeners");
});

check("a topic is created, altered, emptied and deleted", "plain", async (page, cluster) => {
  await page.visit("topics");
  await page.use("Create a topic");
  await page.type("Name", "prices");
  await page.type("Partitions", "2");
  await page.type("Settings, one on each line", "retention.ms=600000");
  await page.screenshot("create", { fullPage: false });
  await page.use("Create");
  await page.confirms("Created prices with 2 partitions");
  await page.use("Add partitions");
  await page.use("Add");
  await page.confirms("prices has 3 partitions");

  await page.tab("Settings");
  await page.type("Filter settings", "retention.ms");
  await page.use("Change retention.ms");
  await page.type("Value", "700000");
  await page.use("Save");
  await page.shows("td", "700000");
  assert.deepEqual((await cluster.get("v1/topics/prices")).configs, { "retention.ms": "700000" });
  await page.use("Revert retention.ms");
  await page.use("Revert");
  await page.shows("td", "604800000");

  await cluster.produce("prices", [{ value: "v" }]);
  await page.use("Empty the topic");
  await page.use("Empty");
  await page.confirms("Emptied prices");
  assert.deepEqual(await cluster.records("prices"), []);
  await page.use("Delete the topic");
  await page.use("Delete");
  await page.confirms("Deleted prices");
  await page.shows("td", "orders");
  assert.deepEqual(await page.texts("td.name"), ["orders"]);
});

check("records of all partitions are paged both ways, searched and followed", "plain", async (page, cluster) => {
  const start = Date.now() - 120 * 60_000;
  const order = (i) => ({
    key: `k${i}`,
    value: `Order ${i}.`,
    headers: { shop: `s${i % 40}` },
    timestamp: start + i * 60_000,
  });
  await cluster.produce("orders", times(120, order));
  const lists = (...numbers) =>
    page.until(
      (keys) =>
        findAll("td.key")
          .map((td) => td.textContent)
          .join() === keys,
      numbers.map((i) => `k${i}`).join(),
    );
  const from = (newest, count) => lists(...times(count, (i) => newest - i));
  await page.visit("topics/orders");
  await from(119, 50);
  await page.use("Older");
  await from(69, 50);
  await page.reload();
  await from(69, 50);
  await page.use("Older");
  await from(19, 20);
  await page.use("Newer");
  await from(69, 50);
  await page.use("Oldest");
  await from(49, 50);

  for (const [field, text, ...found] of [
    ["Key", "k7", 7],
    ["Text", "order 11.", 11],
    ["Header", "shop=s3", 83, 43, 3],
    ["Until", String(start + 90_000), 1, 0],
    ["Since", String(start + 118 * 60_000), 119, 118],
  ]) {
    await page.type(field, text);
    await lists(...found);
    await page.type(field, "");
  }
  await from(119, 50);
  await cluster.produce("orders", [order(120)]);
  await from(120, 50);
  await page.use("Pause updates");
  await cluster.produce("orders", [order(121)]);
  await page.nextRound();
  assert.equal(await page.text("td.key"), "k120");
  await page.use("Pause updates");
  await from(121, 50);
});

check(
  "a record is produced with headers, a schema or a tombstone, then copied and sent again",
  "plain",
  async (page, cluster) => {
    await cluster.post("subjects/orders-value/versions", { schema: orderSchema() });
    await page.visit("topics/orders/produce");
    await page.catchExports();
    await page.type("Key", "k");
    await page.type("Value", '{"id":9007199254740993}');
    await page.pick("Value format", "schema:orders-value");
    await page.use("Add a header");
    await page.type("Header 1 name", "source");
    await page.type("Header 1 value", "page ✓");
    await page.screenshot("produce-filled");
    await page.activate("form .primary");
    await page.activate({ css: "form a", text: "Open the record" });
    const laidOut = '{\n  "id": 9007199254740993\n}';
    assert.equal(await page.text('pre[aria-label="Value"]'), laidOut);
    await page.shows("dialog a", "orders-value, version 1");
    await page.screenshot("decoded", { fullPage: false });
    await page.use("Copy the value");
    assert.equal(await page.evaluate(() => window.copied), '{"id":9007199254740993}');
    await page.use("Download the record");
    await cluster.produce("orders", [JSON.parse(await page.until(() => window.downloaded))]);
    await page.use("Send again");
    await page.confirms("at offset 2");

    await page.use("Edit and send");
    assert.equal(await page.text("form .primary"), "Produce");
    assert.equal(await page.fieldValue("Value"), laidOut);
    await page.activate("form .primary");
    await page.confirms("at offset 3");
    await page.pick("Value format", "null");
    await page.activate("form .primary");
    await page.confirms("at offset 4");
    const stored = (await cluster.records("orders")).map(({ key, value, valueBase64, headers }) => [
      key,
      valueBase64 ?? value,
      headers,
    ]);
    const headers = [{ key: "source", value: "page ✓" }];
    assert.deepEqual(stored, [...times(4, () => ["k", "AAAAAAGCgICAgICAIA==", headers]), ["k", null, headers]]);
  },
);

check("a group is rewound and deleted", "plain", async (page, cluster) => {
  await cluster.produce(
    "orders",
    times(9, () => ({ value: "v", partition: 2 })),
  );
  await cluster.post("v1/groups/a%2Fb%20c/reset", { to: "latest", topic: "orders" });
  await page.visit("groups");
  await page.use("a/b c");
  await page.use("Reset offsets");
  await page.pick("To", "offset");
  await page.type("Offset", "4");
  await page.shows('dialog [data-title="To"]', "4");
  await page.screenshot("reset", { fullPage: false });
  assert.equal((await cluster.get("v1/groups/a%2Fb%20c")).lag, 0);
  await page.use("Reset");
  await page.confirms("Reset a/b c in 6 partitions");
  await page.use("Only lagging");
  await page.rows(1);
  assert.deepEqual(await page.texts("main td"), ["orders", "2", "none", "4", "9", "5"]);
  await page.use("Delete the group");
  await page.use("Delete");
  await page.shows("main", "No group to show");
});

check("a reset that members prevent is previewed once they have gone", "markup", async (page, cluster) => {
  await page.visit("groups");
  await page.activate("td.name a");
  await page.use("Reset offsets");
  await page.pick("Topic", "orders");
  await page.shows(".outlook", "still has members");
  await cluster.post("v1/faults", { action: "drop-request", api: "ConsumerGroupHeartbeat" }); // or they would rejoin
  const [{ id, members }] = (await cluster.get("v1/groups")).groups;
  for (const member of members) await cluster.post(`v1/groups/${encodeURIComponent(id)}/evict`, { member: member.id });
  await page.shows(".outlook td", "orders-0");
  await cluster.delete("v1/faults");
});

check("every fault can be added as the form offers it, and only active ones warn", "plain", async (page, cluster) => {
  const { actions } = await cluster.get("dashboard/api/choices");
  await page.visit("faults");
  await page.type("For", "1h");
  for (const action of actions) {
    await page.pick("Action", action);
    await page.use("Add the fault");
    await page.shows("td.name", `. ${action}`);
  }
  await page.shows('header [aria-label="Faults"] .warn', String(actions.length));
  await page.screenshot("faults-all");
  await cluster.post("v1/clock/advance", { by: "2h" });
  await page.gone('header [aria-label="Faults"] .warn');
  await page.use("Remove all");
  await page.use("Remove");
  await page.confirms("Removed every fault");
});

check("a schema gets versions, differences, and the reason for a refusal", "plain", async (page, cluster) => {
  await page.visit("schemas");
  await page.use("Register a schema");
  await page.type("Subject", "n");
  await page.type("Schema", '"int"');
  await page.use("Register");
  await page.confirms("with the id 1");
  await page.use("New version");
  await page.type("Schema", '"string"');
  await page.use("Register");
  await page.shows(".refusal", "It is incompatible with version 1: The type");
  await page.screenshot("incompatible", { fullPage: false });
  await page.type("Schema", '"long"');
  await page.use("Register");
  await page.confirms("with the id 2");
  await page.pick("Compare with", "1");
  await page.shows("del", '"int"');
  await page.shows("ins", '"long"');
  await page.use("Set compatibility");
  await page.pick("Level", "FULL");
  await page.use("Save");
  await page.shows(".facts", "FULL");
  await page.use("Delete this version");
  await page.use("Delete");
  await page.confirms("Deleted version 2");
  assert.deepEqual(await cluster.get("subjects/n/versions"), [1]);
  await page.use("Delete the subject");
  await page.use("Delete");
  await page.shows("main", "No subject to show");
});

check("a snapshot is saved, and loaded after a reset", "plain", async (page, cluster, _variant, t) => {
  await cluster.produce("orders", [{ value: "kept" }]);
  await page.visit("snapshots");
  await page.catchExports();
  await page.use("Save a snapshot");
  const folder = await mkdtemp(`${tmpdir()}/kafsim-`);
  t.after(() => rm(folder, { recursive: true }));
  await writeFile(`${folder}/saved.kafsim`, (await fetch(await page.until(() => window.downloadedFrom))).body);

  await page.use("Reset the cluster");
  await page.use("Reset");
  await page.confirms("as it was at the start");
  assert.deepEqual(await cluster.records("orders"), []);
  await (await page.raw.$("[type=file]")).uploadFile(`${folder}/saved.kafsim`);
  await page.use("Load the snapshot");
  await page.use("Load");
  await page.confirms("Loaded saved.kafsim");
  assert.equal((await cluster.records("orders"))[0].value, "kept");
});

check("the clock is advanced, and a leader elected", "plain", async (page, cluster) => {
  await page.visit("brokers");
  await page.use("Advance the clock");
  await page.use("Advance");
  await page.shows("#status", "clock 46s ahead");
  const next = ((await cluster.get("v1/topics/orders")).partitions[0].leader % 3) + 1;
  await page.visit("topics/orders/partitions");
  await page.use("Elect a leader of orders-0");
  await page.pick("Leader", String(next));
  await page.use("Elect");
  await page.confirms(`Broker ${next} leads orders-0`);
});

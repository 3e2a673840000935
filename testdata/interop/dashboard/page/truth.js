// The page shows nothing that is false, and loses nothing.
import assert from "node:assert/strict";
import { check, times } from "./stage.js";

check("a stopped server is said not to answer, and no click waits for it", "process", async (page, cluster) => {
  await page.visit("brokers");
  await page.shows("#status", "Live");
  await page.shows(".tile");
  const colour = () => page.evaluate(() => getComputedStyle(findAll("#broker-1 .badge")[0]).color);
  const green = await colour();
  await page.focus(page.named("Kill broker 2"));

  process.kill(cluster.pid, "SIGSTOP");
  await page.use("Kill broker 2"); // before the page can know
  await page.shows("#status", "does not answer");
  await page.shows(".notice.bad", "did not answer");
  assert.notEqual(await colour(), green);
  assert.equal(await page.count("main button[aria-disabled=false]"), 0);
  assert.equal(await page.cutText(), undefined);
  await page.screenshot("silent", { fullPage: false });

  process.kill(cluster.pid, "SIGCONT");
  await page.shows("#status", "Live");
  await page.use("Pause broker 1");
  await page.confirms("Broker 1 has paused");
  assert.equal((await cluster.broker(2)).state, "running");
});

check("the newest records are shown, however large or compacted", "plain", async (page, cluster) => {
  for (const i of times(20, String)) {
    await cluster.produce("orders", [{ key: `large-${i}`, value: "x".repeat(900_000), partition: 0 }]);
  }
  await page.visit("topics/orders");
  await page.rows(20);
  assert.deepEqual(await page.texts("td.offset"), times(20, String).reverse());
  await page.shows("td.value", "878.9 KiB");
  await page.nextRound();
  const sizes = await page.evaluate(() =>
    performance.getEntriesByType("resource").map((r) => [r.name, r.encodedBodySize]),
  );
  const loaded = sizes.reduce((sum, [name, size]) => sum + (name.includes("/records") ? size : 0), 0);
  assert.ok(loaded > 0 && loaded < 50_000, `the list took ${loaded} bytes`);

  const configs = { "cleanup.policy": "compact", "segment.ms": "1000", "min.cleanable.dirty.ratio": "0.01" };
  await cluster.post("v1/topics", { name: "prices", partitions: 1, configs });
  await cluster.produce("prices", [
    ...times(10, (i) => ({ key: `once-${i}`, value: "1" })),
    ...times(100, (i) => ({ key: "often", value: `${i}` })),
  ]);
  await cluster.post("v1/clock/advance", { by: "1m" });
  await cluster.produce("prices", [{ key: "last", value: "1" }]);
  await cluster.post("v1/clock/advance", { by: "1m" });
  await page.visit("topics/prices");
  await page.rows(12);
  await page.shows("td.key", "once-0");
});

check("committed, aborted and open transactions are marked", "transactions", async (page) => {
  await page.visit("topics/orders");
  await page.rows(3);
  assert.deepEqual(await page.texts("td.value"), ["open transactionthird", "abortedsecond", "committedfirst"]);
  await page.screenshot("transactions");
  await page.use("Read committed");
  await page.rows(1);
  await page.shows("td.value", "first");
});

check("keys are said not to be scanned until they are, and a reload keeps the scan", "plain", async (page, cluster) => {
  await cluster.produce(
    "orders",
    times(2, (partition) => ({ key: "k", value: "v", partition })),
  );
  await page.visit("findings");
  await page.shows("#scan", "Keys not scanned");
  await page.use("Scan keys");
  await page.shows(".findings", "key-moved");
  await page.reload();
  await page.shows(".findings", "key-moved");
  await cluster.produce("orders", [{ value: "later" }]);
  await page.shows("#scan", "Records have changed since");
});

check("lag and records with no leader are unknown", "plain", async (page, cluster) => {
  await cluster.post("v1/topics", { name: "lone", partitions: 1, replicas: 1 });
  await cluster.produce(
    "lone",
    times(7, () => ({ value: "v" })),
  );
  await cluster.post("v1/groups/slow/reset", { to: "earliest", topic: "lone" });
  await page.visit("groups");
  await page.shows('[data-title="Lag"]', "7");
  await cluster.post("v1/outages", { action: "kill", leaderOf: "lone" });
  await page.shows('[data-title="Lag"]', "unknown");
  await page.use("slow");
  await page.shows(".facts", "unknown");
  await page.shows('[data-title="Lag"]', "unknown");
  await page.use("lone");
  await page.shows(".callout", "No leader, so not read: partition 0");
  await page.shows(".facts", "unknown");
});

check("Produce stays with its topic when that is deleted and created again", "plain", async (page, cluster) => {
  await cluster.post("v1/topics", { name: "another" });
  await page.visit("topics/orders/produce");
  await page.type("Value", "typed before");
  await cluster.delete("v1/topics/orders");
  await page.shows(".callout", "orders");
  assert.equal(await page.count("form"), 0);
  await cluster.post("v1/topics", { name: "orders" });
  await page.shows(".callout", "another was created with its name");
  await page.use("Open the new topic");
  await page.activate("form .primary");
  await page.confirms("Stored in orders");
  assert.equal((await cluster.records("orders"))[0].value, "typed before");
  assert.deepEqual(await cluster.records("another"), []);

  await page.use("Delete the topic");
  await cluster.delete("v1/topics/orders");
  await cluster.post("v1/topics", { name: "orders" });
  await page.use("Delete");
  await page.shows(".refusal", "orders");
  await cluster.get("v1/topics/orders");
});

check("bytes, text, null and nothing are told apart", "plain", async (page, cluster) => {
  const records = [{ keyBase64: "AAAAAQ==", value: null }, { key: "AAAAAQ==", value: "null" }, { value: "" }];
  await cluster.produce(
    "orders",
    records.map((record) => ({ ...record, partition: 0 })),
  );
  await page.visit("topics/orders");
  await page.rows(3);
  const parts = (css) =>
    page.evaluate(
      (css) => findAll(css).map((td) => [".badge", "code"].map((part) => td.querySelector(part)?.textContent ?? "")),
      css,
    );
  assert.deepEqual(await parts("td.key"), [
    ["null", ""],
    ["", "AAAAAQ=="],
    ["base64", "AAAAAQ=="],
  ]);
  assert.deepEqual(await parts("td.value"), [
    ["empty", ""],
    ["", "null"],
    ["null", ""],
  ]);
  await page.use("Open offset 0 of partition 0");
  await page.shows("dialog pre", "00 00 00 01");
});

check("text that differs from how it looks says so", "plain", async (page, cluster) => {
  const cases = [
    ["a", []],
    ["a ", ["trailing space"]],
    [" a\r\n", ["leading space", "trailing newline"]],
    ["\ufeffa", ["has U+FEFF"]],
    ["a\u202ecb", ["has U+202E"]],
    ["👩‍💻", []],
  ];
  await cluster.produce("orders", cases.map(([key]) => ({ key, value: "v", partition: 0 })).reverse());
  await page.visit("topics/orders");
  await page.rows(cases.length);
  const shown = await page.evaluate(() =>
    findAll("td.key").map((td) => [
      td.querySelector("code").textContent,
      [...td.querySelectorAll(".badge")].map((badge) => badge.textContent),
    ]),
  );
  assert.deepEqual(shown, cases);
  await page.screenshot("unseen", { fullPage: false });
  await page.use("Open offset 1 of partition 0");
  await page.shows("dialog .badge", "has U+202E");
});

check("a search says which times it took", "plain", async (page) => {
  const before = Date.now();
  await page.visit("topics/orders?since=10m&until=2999-01-31");
  const period = await page.text({ css: "main .note", text: "Records since" });
  const [, since, until] = period.match(/^Records since (.*), until (.*)\.$/);
  assert.equal(until, "2999-01-31 00:00:00");
  const reading = Date.parse(since) + 600_000;
  assert.ok(before - 1000 <= reading && reading <= Date.now(), period);
});

check("internal topics are counted apart, and are not offered for deletion", "plain", async (page, cluster) => {
  await cluster.post("subjects/n/versions", { schema: '"int"' });
  await cluster.post("v1/groups/g/reset", { to: "latest", topic: "orders" });
  await page.visit("overview");
  await page.shows(".figure", "Topics1+ 2 internal");
  await page.visit("topics/__consumer_offsets");
  await page.rows(6);
  assert.equal(await page.count({ css: ".badge", text: "not decoded" }), 0);
  assert.equal(await page.count(".heading button"), 0);
});

check("a follower that is paused and behind is unhealthy", "plain", async (page, cluster) => {
  const { partitions } = await cluster.get("v1/topics/orders");
  const { partition } = partitions.find((p) => p.leader !== 2);
  await page.visit("brokers");
  await page.use("Only unhealthy");
  await page.shows("main", "No partition to show");
  await cluster.post("v1/brokers/2/pause-replication");
  await cluster.produce("orders", [{ value: "v", partition }]);
  await page.shows(".tile", "follower behind");
  assert.deepEqual(await page.texts(".tile a"), [`orders-${partition}`]);
});

check("a view that is costly to read is read less often, and says so", "plain", async (page, cluster) => {
  await page.visit("topics");
  await page.shows("#status", "Live");
  await page.evaluate(() => {
    const real = window.fetch;
    window.fetch = async (url, options) => {
      const response = await real(url, options);
      const headers = { "Server-Timing": "work;dur=1000" };
      return url.includes("/api/groups") ? new Response(response.body, { headers }) : response;
    };
  });
  await page.use("Groups");
  await page.shows("#status", "Updated every 500 s.");
  await cluster.post("v1/groups/late/reset", { to: "latest", topic: "orders" });
  await page.nextRound();
  assert.equal(await page.count("main td"), 0);
  assert.equal(await page.cutText(), undefined);
  await page.screenshot("costly", { fullPage: false });
  await page.use("Update now");
  await page.shows("td", "late");
  await page.use("Topics");
  await page.shows("#status", "Live");
});

// Every view, with its picture: it shows the cluster, fits the screen, and keeps users' text as text.
import assert from "node:assert/strict";
import { usualVariants } from "../driver.js";
import { check, orderSchema } from "./stage.js";

const { MARKUP, SCREENSHOTS } = process.env;

async function look(page, name, address, ...expected) {
  await page.visit(address);
  for (const [css, text] of expected) await page.shows(css, text);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  assert.ok(overflow <= 0, `${name} is ${overflow} px wider than the screen`);
  assert.equal(await page.cutText(), undefined);
  await page.screenshot(name, { fullPage: !address.includes("open=") });
}

check(
  "every view shows the cluster",
  "busy",
  async (page, cluster, { scheme }) => {
    await look(
      page,
      "overview",
      "overview",
      ["#broker-3", "killed"],
      ["#broker-2", "Replication paused"],
      [".snippet", "kcat -L -b 127.0.0.1:"],
      [".tile", "ISR 2 of 3"],
      [".findings", "duplicate-write"],
      [".events li"],
    );
    const [red] = (await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).match(/\d+/);
    assert.equal(red > 128 ? "light" : "dark", scheme);
    await look(page, "brokers", "brokers", [".tile .pending"], [".tile .behind"]);
    await look(page, "clients", "brokers/clients", ["td", "checkout"]);
    await look(page, "topics", "topics", ["tr", "6 unhealthy"]);
    await look(page, "records", "topics/orders", ["td", "order-44"], ["td", "above the high watermark"]);
    await look(page, "record", "topics/orders?open=1:0", ["dialog pre", '"customer": "c-']);
    await look(page, "produce", "topics/orders/produce", ["form", "spare this form"]);
    await look(page, "partitions", "topics/orders/partitions", [".tile", "Partition 5"]);
    await look(page, "topic-groups", "topics/orders/groups", ["td", "billing"]);
    await look(page, "settings", "topics/orders/settings", ["td", "retention.ms"]);
    await look(page, "groups", "groups", ["tr", "KIP-848"]);
    await look(page, "group", "groups/billing", ["td", "billing-4"]);
    await look(page, "members", "groups/billing/members", ["td", "billing-4"]);
    await look(page, "rebalances", "groups/billing/rebalances", [".lanes th", "member-left"]);
    await look(page, "faults", "faults", ['[data-title="Hits"]', "1"]);
    await look(page, "findings", "findings", [".findings", "duplicate-write"]);
    await look(page, "events", "events", [".events", "broker 3 was killed"]);
    await look(page, "snapshots", "snapshots", ["button", "Save a snapshot"]);

    await cluster.post("v1/brokers/2/resume-replication");
    await cluster.post("subjects/orders-value/versions", { schema: orderSchema({ name: "total", type: "int" }) });
    await cluster.post("subjects/orders-value/versions", { schema: orderSchema({ name: "total", type: "long" }) });
    await look(page, "schemas", "schemas", ["td", "orders-value"]);
    await look(page, "subject", "schemas/orders-value", ["pre", '"name": "Order"']);
    await look(page, "differences", "schemas/orders-value?against=1", ["ins", '"long"'], ["del", '"int"']);
    await look(page, "unknown", "nowhere", ["main", "no such page"]);
  },
  SCREENSHOTS ? usualVariants : undefined,
);

check("share and streams groups show what is theirs", "groups", async (page) => {
  await look(page, "group-types", "groups", ["td", "share"], ["td", "streams"]);
  await look(page, "share", "groups/jobs", ["td", "worker"], ['[data-title="Locked"]', "3"]);
  assert.deepEqual(await page.texts('[data-title="Lag"]'), ["3", "0", "0", "0"]);
  await page.shows('[data-title="Start offset"]', "0");
  await look(
    page,
    "streams",
    "groups/app/members",
    ["td", "process-of-thread-2"],
    ['[data-title="Standby tasks"]', "0_"],
  );
  const active = await page.texts('[data-title="Active tasks"]');
  assert.deepEqual(active.join(", ").split(", ").sort(), ["0_0", "0_1", "0_2", "0_3"]);
});

check("what clients chose is shown as text", "markup", async (page, cluster) => {
  const name = encodeURIComponent(MARKUP);
  await cluster.post(`subjects/${name}/versions`, {
    schema: JSON.stringify({ type: "enum", name: "E", symbols: ["A"], doc: MARKUP }),
  });
  for (const [address, ...places] of [
    ["groups", "td a"],
    [`groups/${name}`, "h1", "td"],
    [`groups/${name}/members`, "td"],
    [`groups/${name}/rebalances`, ".lanes th"],
    ["topics/orders", "td.key", "td.value", "td.headers"],
    ["topics/orders?open=0:0", "dialog pre", "dialog td"],
    ["brokers/clients", "td"],
    [`schemas/${name}`, "h1", "pre"],
    ["faults", "td"],
    ["findings", ".findings"],
    ["events", ".events"],
  ]) {
    await page.visit(address);
    for (const place of places) await page.shows(place, MARKUP.slice(0, 10));
    assert.equal(await page.count(":is(main, dialog) img"), 0);
  }
  assert.equal(await page.evaluate(() => window.injected), undefined);
});

check("a full cluster says why writes are refused", "full", async (page) => {
  await look(page, "full", "topics", ["#status", "--memory-limit"]);
});

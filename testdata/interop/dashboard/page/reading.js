// The page can be read, and one can find one's way in it.
import assert from "node:assert/strict";
import { check, times } from "./stage.js";

const DATE_AND_TIME = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/;

check("a refusal is short, covers nothing, and goes with its cause", "plain", async (page, cluster) => {
  await page.visit("faults");
  await page.shows("form", "They spare this page, and its Produce");
  await page.pick("Action", "error");
  await page.type("Error", "NOT_ENOUGH_REPLICA");
  await page.use("Add the fault");
  const refusal = await page.text(".refusal");
  assert.match(refusal, /NOT_ENOUGH_REPLICAS/);
  assert.ok(refusal.length < 300, refusal);
  await page.screenshot("refusal");
  await page.use("Close the message");
  await page.gone(".refusal");

  await page.use("Add the fault");
  await page.shows(".refusal");
  await page.type("Error", "NOT_ENOUGH_REPLICAS");
  await page.gone(".refusal");
  await page.use("Add the fault");
  await page.confirms("Added fault 1: error");
  await page.shows("td", "error=NOT_ENOUGH_REPLICAS");
  assert.equal((await cluster.get("v1/faults")).faults[0].times, 1);
  await page.use("Topics");
  await page.gone(".notice");
});

check(
  "members are told apart, lanes keep their place, and connections are not clients",
  "groups",
  async (page, cluster) => {
    await page.visit("groups/billing/members");
    await page.rows(4);
    assert.equal(new Set(await page.texts(".member")).size, 4);

    await page.tab("Rebalances");
    await page.shows(".lanes .member", "prefix-east");
    await page.shows(".lanes .member", "prefix-west");
    assert.equal(new Set(await page.texts(".lanes .member")).size, 4);
    assert.ok(await page.evaluate(() => findAll(".lanes tbody th").every((th) => th.scrollWidth <= th.clientWidth)));
    assert.match(await page.text(".lanes time"), DATE_AND_TIME);

    const evict = async () => {
      const { members } = await cluster.get("v1/groups/billing");
      await cluster.post("v1/groups/billing/evict", { member: members[0].id });
    };
    await evict();
    await page.shows(".lanes th", "5. ");
    const scrolled = await page.evaluate(() => Object.assign(findAll(".lanes")[0], { scrollLeft: 30 }).scrollLeft);
    assert.ok(scrolled > 0);
    await evict();
    await page.until(() => findAll({ css: ".lanes thead th", text: "evicted" }).length === 2);
    assert.ok((await page.evaluate(() => findAll(".lanes")[0].scrollLeft)) >= scrolled);
    await page.screenshot("lanes");

    await page.use("Overview");
    await page.shows(".figure", "client ids");
    await page.activate({ css: ".figure", text: "Connections" });
    await page.shows("td", "rdkafka");
    assert.equal(await page.count({ css: "td", text: "rdkafka" }), 1);
  },
);

check("a long value is whole in its record, and leaves the key its room", "plain", async (page, cluster) => {
  const value = `${"long ".repeat(1000)}${"x".repeat(5000)}the end`;
  await cluster.produce("orders", [{ key: "customer-12345", value, partition: 0 }]);
  await page.visit("topics/orders");
  await page.rows(1);
  assert.equal(await page.evaluate(() => findAll("td.key code")[0].getClientRects().length), 1);
  assert.match(await page.text("td time"), DATE_AND_TIME);
  await page.use("Open offset 0 of partition 0");
  assert.equal(await page.text('pre[aria-label="Value"]'), value);
});

check("with 200 topics, lists are paged and filtered, and a kill is a few events", "plain", async (page, cluster) => {
  await Promise.all(times(200, (i) => cluster.post("v1/topics", { name: `Shop.t${1000 + i}`, partitions: 1 })));
  await page.visit("topics");
  await page.rows(50);
  await page.use("Next");
  await page.shows(".pager", "51–100 of 201");
  await page.reload();
  await page.shows(".pager", "51–100 of 201");
  await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  const inReach = () =>
    findAll("header nav a").filter((a) => {
      const box = a.getBoundingClientRect();
      return a.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));
    }).length;
  assert.equal(await page.evaluate(inReach), 9);

  await page.type("Filter topics", " sHOP  t119 ");
  await page.rows(10);
  await page.reload();
  await page.rows(10);
  assert.equal(await page.fieldValue("Filter topics"), " sHOP  t119 ");

  await cluster.post("v1/clock/advance", { by: "1s" });
  await cluster.post("v1/brokers/1/kill");
  await page.use("Events");
  await page.shows(".events li", "broker 1 was killed");
  await page.shows(".events li", "clock");
  assert.match(await page.text(".events time"), DATE_AND_TIME);
  await page.screenshot("burst");
  const burst = '.events a[href*="isr-changed"]';
  // A link covers only the events that have arrived.
  await page.until((burst) => /and 2\d\d more/.test(findAll(burst)[0]?.textContent), burst);
  await page.activate(burst);
  await page.until(() => findAll(".events li").length === 50);
  await page.use("Show all events");
  await page.type("Filter events", "KILLED broker 1 was");
  await page.until(() => findAll(".events li").length === 1);
});

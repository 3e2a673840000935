// One gesture does one thing, and that is the thing that the control named.
import assert from "node:assert/strict";
import { check, times } from "./stage.js";

check("Produce runs once, into the chosen partition, and not from Enter in a field", "plain", async (page, cluster) => {
  await page.visit("topics/orders/produce");
  await page.type("Key", "k");
  await page.press("Enter");
  await page.type("Value", "v");
  await page.type("Partition", "5");
  await page.press("Enter");
  await page.activateTwice("form .primary");
  await page.confirms("Stored in orders, partition 5, at offset 0.");
  await page.gone("[aria-busy=true]");
  const stored = await cluster.records("orders");
  assert.deepEqual(
    stored.map((r) => [r.partition, r.key, r.value]),
    [[5, "k", "v"]],
  );
});

check("Kill, Stop and Remove run once when pressed twice", "plain", async (page, cluster) => {
  await page.visit("brokers");
  await page.activateTwice(page.named("Kill broker 1"));
  await page.shows("#broker-1", "killed");
  await page.activateTwice(page.named("Stop broker 2"));
  await page.shows("#broker-2", "stopped");
  await page.gone("[aria-busy=true]");
  const { brokers } = await cluster.get("v1/cluster");
  assert.deepEqual(
    brokers.map((b) => [b.state, b.replicationPaused]),
    [
      ["killed", false],
      ["stopped", false],
      ["running", false],
    ],
  );

  for (const api of ["Produce", "Fetch"]) await cluster.post("v1/faults", { action: "hang", api });
  await page.use("Faults");
  const second = () => page.until(() => findAll({ name: "Remove fault 2" })[0]?.closest("tr").offsetTop);
  const place = await second();
  await page.activateTwice(page.named("Remove fault 1"));
  await page.shows("tr", "removed");
  await page.gone("[aria-busy=true]");
  assert.deepEqual(
    (await cluster.get("v1/faults")).faults.map((f) => f.id),
    [2],
  );
  assert.equal(await second(), place);
  assert.equal(await page.count(".notice.bad"), 0);
});

check(
  "a button keeps its place, its meaning and the focus while clients connect",
  "connecting",
  async (page, cluster) => {
    await page.visit("brokers");
    await page.focus(page.named("Stop broker 3"));
    const places = () =>
      page.evaluate(() => findAll(".broker button").map((b) => [b.ariaLabel, b.offsetLeft, b.offsetTop, b.original]));
    await page.evaluate(() => findAll(".broker button").map((b) => Object.assign(b, { original: true })).length);
    const before = await places();
    await page.nextRound();
    await page.press("Enter");
    await page.shows("#broker-3", "stopped");
    assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), "Stop broker 3");

    for (const _ of times(4, String)) {
      await page.use("Pause broker 1");
      await page.shows("#broker-1", "Replication paused");
      await page.use("Resume broker 1");
      await page.gone("#broker-1", "Replication paused");
    }
    await page.use("Freeze broker 2");
    await page.shows("#broker-2", "frozen");
    assert.deepEqual(await places(), before);
    await page.use("Thaw broker 2");
    await page.use("Start broker 3");
    await page.shows("#broker-2", "running");
    await page.shows("#broker-3", "running");
    assert.equal((await cluster.broker(3)).state, "running");
  },
);

check("what cannot be undone is asked first, and a double press does not answer", "plain", async (page, cluster) => {
  await page.visit("topics/orders");
  await page.activateTwice(page.named("Delete the topic"));
  await page.press("Escape");
  await page.gone("dialog");
  assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), "Delete the topic");

  await page.activateTwice(page.named("Add partitions"));
  await page.use("Cancel");
  await page.gone("dialog");
  assert.equal((await cluster.get("v1/topics/orders")).partitions.length, 6);
});

// Run by dashboard_test.go, which starts the clusters that the variables name.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const { CHROMIUM, SCREENSHOTS, MARKUP, BUSY, HOSTILE, FULL, LARGE } = process.env;
const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu"] });
after(() => browser.close());

// Opens a dashboard, and fails the test on a script error or a request to anywhere else.
async function open(t, url, colorScheme = "light") {
  const page = await browser.newPage({ viewport: { width: 1440, height: 790 }, colorScheme });
  const problems = [];
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.url().startsWith(url) || problems.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  return page;
}

const shows = (page, selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();
const picture = (page, name, fullPage) =>
  SCREENSHOTS && page.screenshot({ path: `${SCREENSHOTS}/${name}.png`, fullPage });
const ask = async (url) => (await fetch(url)).json();

async function tabTo(page, name) {
  const target = page.getByRole("button", { name, exact: true });
  await target.waitFor();
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    assert.ok(presses < 40, `Tab does not reach ${name}`);
    await page.keyboard.press("Tab");
  }
}

test("every panel shows the cluster, in light and dark", async (t) => {
  const backgrounds = new Set();
  for (const scheme of ["light", "dark"]) {
    const page = await open(t, BUSY, scheme);
    await shows(page, ".card", "Broker 3 killed");
    await shows(page, ".card", "replication paused");
    await shows(page, ".tile", "ISR 2 of 3");
    await page.locator(".tile .pending").first().waitFor();
    await shows(page, "#group td", "billing-4");
    await shows(page, ".lane-head", "member-left");
    await shows(page, "#records td", "order-");
    await shows(page, "#findings li", "duplicate-write");
    await shows(page, "#faults li", "1 hit");
    await shows(page, "#events li", "broker 3 was killed");
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    await picture(page, scheme, scheme === "dark");
  }
  assert.equal(backgrounds.size, 2);
});

test("the forms produce, add and remove faults, and show refusals", async (t) => {
  const page = await open(t, HOSTILE);
  await shows(page, "#records td", MARKUP);
  await page.getByLabel("Value").fill("from the page ✓");
  await page.keyboard.press("Enter");
  await shows(page, "#records td", "from the page ✓");

  await page.getByLabel("Action").selectOption("delay");
  await page.getByRole("button", { name: "Add fault" }).click();
  await shows(page, "#faults li", "delay=2s");
  await page.getByRole("button", { name: "Remove fault 2" }).click();
  await page.getByRole("button", { name: "Remove fault 2" }).waitFor({ state: "detached" });
  assert.equal((await ask(`${HOSTILE}/v1/faults`)).faults.length, 1);

  await page.getByLabel("API").fill("Prodoce");
  await page.keyboard.press("Enter");
  await shows(page, "#refusal", "Prodoce");
});

test("what clients chose is shown as text", async (t) => {
  const page = await open(t, HOSTILE);
  for (const place of ["#group td", ".lane-name", "#records td", "#faults li"]) await shows(page, place, MARKUP);
  for (const place of ["#events li", "#findings li"]) await shows(page, place, "<img src=x");
  assert.equal(await page.locator("#group-choice").inputValue(), MARKUP);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.evaluate(() => window.injected), undefined);
});

test("a full cluster says why writes are refused", async (t) => {
  await shows(await open(t, FULL), "#trouble", "--memory-limit");
});

test("at 1,000 partitions, the keyboard kills, starts and pauses a broker", async (t) => {
  const page = await open(t, LARGE);
  await page.locator(".tile").nth(999).waitFor({ state: "attached" });
  await tabTo(page, "Kill broker 2");
  await page.keyboard.press("Enter");
  await shows(page, ".card", "Broker 2 killed");
  assert.equal((await ask(`${LARGE}/v1/cluster`)).brokers[1].state, "killed");
  await page.locator(".tile .warn").nth(999).waitFor({ state: "attached" }); // a large kill takes several steps
  assert.equal(await page.locator(".tile .warn").count(), 1000);
  await picture(page, "large");

  await page.keyboard.press("Enter"); // the focus has stayed on the button, now Start
  await shows(page, ".card", "Broker 2 running");
  await tabTo(page, "Pause broker 2");
  await page.keyboard.press("Space");
  await shows(page, ".card", "replication paused");
  await page.getByLabel("Only unhealthy").check();
  await shows(page, "#topics-note", "No partition to show");
});

// Gives each check a cluster of its own, from scenes_test.go.
import assert from "node:assert/strict";
import { each, usualVariants } from "../driver.js";

const { STAGE, ALL_VARIANTS } = process.env;

// The two variants of a pair differ in everything, so each check meets every browser, width, scheme and input.
const opposite = ({ browser, width, scheme, input }) => ({
  browser: browser === "chromium" ? "firefox" : "chromium",
  width: width === 1280 ? 390 : 1280,
  scheme: scheme === "light" ? "dark" : "light",
  input: input === "mouse" ? "keyboard" : "mouse",
});
let checks = 0;

export function check(name, scene, body, variants = undefined) {
  const first = usualVariants[checks++ % usualVariants.length];
  each(
    name,
    async (page, variant, t) => {
      const lease = (await fetch(`${STAGE}/${scene}`)).body.getReader();
      t.after(() => lease.cancel());
      const [url, pid] = new TextDecoder()
        .decode((await lease.read()).value)
        .trim()
        .split(" ");
      await body(user(page, url), cluster(url, Number(pid)), variant, t);
    },
    { variants: ALL_VARIANTS ? undefined : (variants ?? [first, opposite(first)]) },
  );
}

function cluster(url, pid) {
  async function call(method, path, body) {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(`${url}/${path}`, { method, headers, body: JSON.stringify(body) });
    const answer = await response.json();
    assert.ok(response.ok, JSON.stringify(answer));
    return answer;
  }
  return {
    url,
    pid,
    get: (path) => call("GET", path),
    post: (path, body = {}) => call("POST", path, body),
    delete: (path) => call("DELETE", path),
    produce: (topic, records, encoding) => call("POST", `v1/topics/${topic}/records`, { records, ...encoding }),
    records: async (topic) => (await call("GET", `v1/topics/${topic}/records`)).records,
    broker: async (id) => (await call("GET", "v1/cluster")).brokers[id - 1],
  };
}

// Adds the steps that the dashboard's checks share. While a dialog is open, a name means a control in it.
function user(page, url) {
  const named = (name) => ({
    name,
    css: ":is(body:not(:has(dialog)), dialog) :is(a[href], button, input, select, textarea)",
  });
  return Object.assign(page, {
    named,
    visit: (address) => page.open(`${url}/#/${address}`),
    use: (name) => page.activate(named(name)),
    type: (name, text) => page.fill(named(name), text),
    pick: (name, value) => page.choose(named(name), value),
    confirms: (text) => page.shows(".notice.good", text),
    fieldValue: (name) => page.evaluate((target) => findAll(target)[0].value, named(name)),
    texts: (css) => page.evaluate((css) => findAll(css).map((e) => e.textContent.trim()), css),
    rows: (count) => page.until((count) => findAll("main tbody tr").length === count, count),
    tab: (text) => page.activate({ css: "main .tabs a", text }),
    // The text of the first box that has a fixed size and too little room.
    cutText: () =>
      page.evaluate(
        () =>
          findAll(".figure span, #status p").find(
            (e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight + 1,
          )?.textContent,
      ),
    // Waits until the page has drawn an overview that it asked for after this call.
    async nextRound() {
      for (let i = 0; i < 2; i++) await page.raw.waitForResponse((response) => response.url().endsWith("/overview"));
    },
    // Makes what the page copies and downloads readable, which a headless browser's clipboard and disk are not.
    catchExports: () =>
      page.evaluate(() => {
        navigator.clipboard.writeText = async (text) => Object.assign(window, { copied: text });
        const create = URL.createObjectURL;
        URL.createObjectURL = (blob) => {
          blob.text().then((text) => Object.assign(window, { downloaded: text }));
          return create(blob);
        };
        HTMLAnchorElement.prototype.click = function () {
          window.downloadedFrom = this.href;
        };
      }),
  });
}

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

export const orderSchema = (...more) =>
  JSON.stringify({ type: "record", name: "Order", fields: [{ name: "id", type: "long" }, ...more] });

// Runs one test in Chromium and Firefox, wide and narrow, light and dark, by mouse and by keyboard alone.
// A target is a CSS selector, { css, text } for a match that holds some text, or { name } for the control
// with that aria-label, label or text. Only what is displayed counts.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { closeBrowsers, newTab } from "./browsers.js";

const { ALL_VARIANTS, VARIANT = "", SCREENSHOTS, PATIENCE_MS = 60_000 } = process.env;

const everyVariant = ["chromium", "firefox"].flatMap((browser) =>
  [1280, 390].flatMap((width) =>
    ["light", "dark"].flatMap((scheme) => ["mouse", "keyboard"].map((input) => ({ browser, width, scheme, input }))),
  ),
);

// Each browser meets both widths and both inputs.
export const usualVariants = [
  { browser: "chromium", width: 1280, scheme: "light", input: "mouse" },
  { browser: "chromium", width: 390, scheme: "dark", input: "keyboard" },
  { browser: "firefox", width: 1280, scheme: "dark", input: "keyboard" },
  { browser: "firefox", width: 390, scheme: "light", input: "mouse" },
];

const nameOf = ({ browser, width, scheme, input }) => `${browser}-${width}-${scheme}-${input}`;

after(closeBrowsers);

// Adds a test for each variant whose name holds VARIANT. A script error, a breach of the page's
// Content-Security-Policy or a request to another origin fails it.
export function each(name, body, { variants = ALL_VARIANTS ? everyVariant : usualVariants } = {}) {
  for (const variant of variants.filter((v) => nameOf(v).includes(VARIANT))) {
    test(`${name} (${nameOf(variant)})`, async (t) => {
      const page = await Page.create(variant);
      try {
        await body(page, variant, t);
        assert.deepEqual(page.problems, []);
      } catch (error) {
        await page.screenshot(`failed-${name.replace(/\W+/g, "-")}`);
        throw error;
      } finally {
        await page.raw.close();
      }
    });
  }
}

// Runs in each document, before its own scripts.
function install() {
  const controls = "a[href], button, input, select, textarea, summary, [role=button], [role=tab]";
  const tidy = (text) => text.replace(/\s+/g, " ").trim();
  const labelOf = (label) => [...label.childNodes].map((n) => (n.matches?.(controls) ? "" : n.textContent)).join("");
  const nameOf = (e) => tidy(e.ariaLabel ?? (e.labels?.length ? labelOf(e.labels[0]) : e.textContent));
  window.findAll = (target) => {
    const { css = controls, text = "", name } = typeof target === "string" ? { css: target } : target;
    const matches = (e) => tidy(e.textContent).includes(tidy(text)) && (name === undefined || nameOf(e) === name);
    return [...document.querySelectorAll(css)].filter((e) => e.checkVisibility() && matches(e));
  };
  window.findEnabled = (target) => window.findAll(target).find((e) => !e.matches(":disabled, [aria-disabled=true]"));
  document.addEventListener("securitypolicyviolation", (event) =>
    reportError(new Error(`${event.violatedDirective} refused ${event.blockedURI}`)),
  );
}

class Page {
  problems = [];
  #variant;
  #origins = new Set(["null"]); // that of data: and file: addresses

  static async create(variant) {
    const page = new Page();
    page.#variant = variant;
    page.raw = await newTab(variant);
    page.raw.setDefaultTimeout(Number(PATIENCE_MS));
    page.raw.on("pageerror", (error) => page.problems.push(error.message));
    page.raw.on("request", (request) => {
      if (!page.#origins.has(new URL(request.url()).origin)) page.problems.push(`a request to ${request.url()}`);
    });
    await page.raw.evaluateOnNewDocument(install);
    return page;
  }

  async open(url) {
    this.#origins.add(new URL(url).origin);
    await this.raw.goto(url);
  }

  reload = () => this.raw.reload();
  evaluate = (f, ...args) => this.raw.evaluate(f, ...args);
  count = (target) => this.evaluate((target) => findAll(target).length, target);

  // Waits until f, which runs in the page, returns something true, and returns that.
  async until(f, ...args) {
    for (const end = Date.now() + Number(PATIENCE_MS); ; await pause(25)) {
      const result = await this.evaluate(f, ...args);
      if (result) return result;
      assert.deepEqual(this.problems, []);
      if (Date.now() > end) {
        const shown = await this.evaluate(() => document.body.textContent.slice(0, 2000));
        assert.fail(`never true: ${f} of ${JSON.stringify(args)}\nThe page shows:\n${shown}`);
      }
    }
  }

  shows = (css, text) => this.until((target) => findAll(target).length > 0, { css, text });
  gone = (css, text) => this.until((target) => findAll(target).length === 0, { css, text });
  text = async (target) => (await this.until((target) => findAll(target).map((e) => [e.textContent])[0], target))[0];

  // Takes a key, or a chord such as Control+Enter.
  async press(chord) {
    const keys = chord.split("+");
    for (const key of keys) await this.raw.keyboard.down(key);
    for (const key of keys.reverse()) await this.raw.keyboard.up(key);
  }

  // Presses Tab, or Shift+Tab, until the target has the focus.
  async focus(target) {
    for (let presses = 0; ; presses++) {
      const key = await this.until((target) => {
        const element = findEnabled(target);
        const now = document.activeElement;
        if (!element || element === now) return element && "none";
        return now.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_PRECEDING ? "Shift+Tab" : "Tab";
      }, target);
      if (key === "none") return;
      assert.ok(presses < 300, `Tab does not reach ${JSON.stringify(target)}`);
      await this.press(key);
    }
  }

  // Waits until nothing covers the target, as a user would have to.
  async #click(target, count = 1) {
    const [x, y] = await this.until((target) => {
      const element = findEnabled(target);
      if (!element) return false;
      const reach = () => {
        const box = element.getClientRects()[0];
        const point = [box.left + box.width / 2, box.top + box.height / 2];
        return element.contains(document.elementFromPoint(...point)) && point;
      };
      if (!reach()) element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      return reach();
    }, target);
    await this.raw.mouse.click(Math.round(x), Math.round(y), { count });
  }

  async activate(target, times = 1) {
    if (this.#variant.input === "mouse") return this.#click(target, times);
    await this.focus(target);
    const isBox = await this.evaluate(() => ["checkbox", "radio"].includes(document.activeElement.type));
    const key = isBox ? " " : "Enter";
    // The presses are sent together, so that a slow machine does not part a double press.
    const { keyboard } = this.raw;
    await Promise.all(Array.from({ length: times }, () => [keyboard.down(key), keyboard.up(key)]).flat());
  }

  activateTwice = (target) => this.activate(target, 2);

  // Types over what a field holds.
  async fill(target, text) {
    await (this.#variant.input === "mouse" ? this.#click(target) : this.focus(target));
    await this.press("Control+a");
    await (text === "" ? this.press("Backspace") : this.raw.keyboard.type(text));
  }

  // Chooses by the arrow keys, whatever the input: an open list is outside the page, where no click reaches.
  async choose(target, value) {
    await this.until(
      (target, value) => [...(findEnabled(target)?.options ?? [])].some((o) => o.value === value),
      target,
      value,
    );
    await this.focus(target);
    const steps = await this.evaluate((value) => {
      const select = document.activeElement;
      return [...select.options].findIndex((o) => o.value === value) - select.selectedIndex;
    }, value);
    for (let i = 0; i < Math.abs(steps); i++) await this.press(steps > 0 ? "ArrowDown" : "ArrowUp");
    await this.until((target, value) => findAll(target)[0]?.value === value, target, value);
  }

  async screenshot(name, { fullPage = true } = {}) {
    if (SCREENSHOTS)
      await this.raw.screenshot({ path: `${SCREENSHOTS}/${name}-${nameOf(this.#variant)}.png`, fullPage });
  }
}

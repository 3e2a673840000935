// Run by report_test.go, which writes the page.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { each, usualVariants } from "./driver.js";

const { REPORT, MARKUP } = process.env;

// Firefox takes long to start, once for each scheme.
const variants = usualVariants.filter((v) => v.browser === "chromium" || v.scheme === "dark");

each(
  "the report draws a failure",
  async (page, { width, scheme }) => {
    await page.open(pathToFileURL(REPORT).href);
    await page.shows("h1", "1 failure in 1 run");
    await page.shows("dd", "enable.idempotence=true");
    await page.shows(".replay", "kafsim run --plan");
    await page.shows(".lane.client", "billing");
    await page.shows(".lane.broker", "broker");
    await page.shows(".rows .step + .refused", "connection closed");

    const look = await page.evaluate(() => {
      const boxes = (css) =>
        [...document.querySelector(".chart").querySelectorAll(css)].map((e) => e.getBoundingClientRect());
      const [step] = boxes("path.step");
      return {
        unmarked:
          boxes(".lane").length - boxes("path.step").filter((box) => box.left === step.left && box.width > 1).length,
        errorAtStep: boxes(".client path.refused").some((box) => box.left <= step.right && box.right >= step.left),
        overflow: document.documentElement.scrollWidth > innerWidth,
        width: innerWidth,
        dark: Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]) < 128,
      };
    });
    assert.deepEqual(look, { unmarked: 0, errorAtStep: true, overflow: false, width, dark: scheme === "dark" });

    await page.activate({ name: "The end of the output" });
    for (const place of [".lane.client", ".rows li", "dd", "pre"]) await page.shows(place, MARKUP);
    assert.equal(await page.evaluate(() => document.images.length), 0);
    await page.screenshot("report");
  },
  { variants },
);

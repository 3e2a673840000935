// Starts Debian's Chromium and firefox-esr so that neither reaches anything but the pages on loopback.
import { execFileSync } from "node:child_process";
import puppeteer from "puppeteer-core";

const pathOf = (program) => execFileSync("which", [program], { encoding: "utf8" }).trim();

const chromium = () => ({
  browser: "chrome",
  executablePath: pathOf("chromium"),
  pipe: true,
  args: [
    "--no-sandbox", // CI runs as root
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
});

const firefox = (scheme) => ({
  browser: "firefox",
  executablePath: pathOf("firefox-esr"),
  extraPrefsFirefox: {
    "layout.css.prefers-color-scheme.content-override": scheme === "dark" ? 0 : 1,
    "network.dns.disabled": true,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
    "app.normandy.enabled": false,
    "browser.region.update.enabled": false,
    "datareporting.healthreport.uploadEnabled": false,
    "datareporting.policy.dataSubmissionEnabled": false,
    "datareporting.usage.uploadEnabled": false,
    "dom.push.connection.enabled": false,
    "extensions.update.enabled": false,
    "media.gmp-manager.updateEnabled": false,
    "toolkit.telemetry.enabled": false,
    "toolkit.telemetry.unified": false,
  },
});

const running = new Map();

// Returns a tab of a browser that the tests of one file share.
export async function newTab({ browser, width, scheme }) {
  const name = browser === "firefox" ? `firefox ${scheme}` : browser; // Firefox has one scheme for all its tabs
  if (!running.has(name)) {
    const options = browser === "firefox" ? firefox(scheme) : chromium();
    running.set(name, puppeteer.launch({ ...options, timeout: 120_000, defaultViewport: null }));
  }
  const tab = await (await running.get(name)).newPage();
  await tab.setViewport({ width, height: 800 });
  if (browser === "chromium") await tab.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
  await tab.bringToFront();
  return tab;
}

export const closeBrowsers = () => Promise.all([...running.values()].map(async (browser) => (await browser).close()));

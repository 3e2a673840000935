import { call, notify } from "./api.js";
import { showBrokers } from "./brokers.js";
import { part, plural } from "./dom.js";
import { followEvents, showEvents, stopEvents } from "./events.js";
import { showFaults } from "./faults.js";
import { showFindings } from "./findings.js";
import { showGroups } from "./groups.js";
import { showPartitions } from "./partitions.js";
import { showRecords } from "./records.js";

// Writes and commits are not events, so the page also looks again by itself.
const POLL_MS = 1000;
const MIN_PAUSE_MS = 100;

/** @param {number} bytes */
const mebibytes = (bytes) => `${(bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 })} MiB`;

/** @param {Status} status */
function showStatus(status) {
  const facts = [
    `Kafka ${status.kafkaVersion}`,
    `${mebibytes(status.memoryBytes)} of ${mebibytes(status.memoryLimitBytes)}`,
    status.evictedRecords > 0 && `${plural(status.evictedRecords, "record")} evicted to stay within it`,
    status.clockAhead !== "0s" && `clock ${status.clockAhead} ahead`,
  ];
  part("summary").textContent = facts.filter(Boolean).join(" · ");
  const full = `Stored data has reached --memory-limit, so writes are refused (${status.refusedWrites} so far). Delete topics or records to make room.`;
  notify("trouble", status.memoryFull ? full : "");
  showBrokers(status.brokers);
}

async function refresh() {
  /** @type {[Status, { topics: Topic[] }, { groups: Group[] }, { faults: Fault[] }]} */
  const [status, { topics }, { groups }, { faults }] = await Promise.all([
    call("cluster"),
    call("topics"),
    call("groups"),
    call("faults"),
  ]);
  followEvents();
  showStatus(status);
  showPartitions(topics);
  showFaults(faults);
  showEvents();
  await Promise.all([showGroups(groups), showRecords(topics), showFindings()]);
}

/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @type {(value: unknown) => void} */
let wake = () => {};
for (const name of ["changed", "visibilitychange"]) document.addEventListener(name, () => wake(undefined));

for (;;) {
  const woken = new Promise((resolve) => {
    wake = resolve;
  });
  if (document.hidden) {
    stopEvents(); // a browser has few connections for each host, and hidden tabs would use them up
    await woken;
    continue;
  }
  const began = performance.now();
  await refresh().catch((error) =>
    notify("trouble", `The cluster does not answer, and this is its last known state (${error.message}).`),
  );
  // Resting as long as the work took keeps a large cluster from taking all of the page's time.
  await pause(Math.max(MIN_PAUSE_MS, performance.now() - began));
  await Promise.race([woken, pause(POLL_MS)]);
}

// What stays on the screen in every view: the navigation, the status line, notices and dialogs.

import { bytes, dateTime, number, plural } from "./core/format.js";
import { refresh } from "./core/load.js";
import { address } from "./core/route.js";
import { state, useSharedState } from "./core/state.js";
import { h, html, useLayoutEffect, useRef } from "./core/view.js";
import { button } from "./ui/buttons.js";
import { Notice } from "./ui/notice.js";
import { empty } from "./ui/parts.js";
import { Brokers } from "./views/brokers.js";
import { Events } from "./views/events.js";
import { Faults } from "./views/faults.js";
import { Findings } from "./views/findings.js";
import { Groups } from "./views/groups.js";
import { Overview } from "./views/overview.js";
import { Schemas } from "./views/schemas.js";
import { Snapshots } from "./views/snapshots.js";
import { Topics } from "./views/topics.js";

/** @type {Record<string, Section>} */
const SECTIONS = {
  overview: { title: "Overview", view: Overview, icon: "M2 2h5v6H2zM9 2h5v3H9zM9 7h5v7H9zM2 10h5v4H2z" },
  brokers: { title: "Brokers", view: Brokers, icon: "M2 2.5h12v4.5H2zM2 9h12v4.5H2zM4.5 4.75h1M4.5 11.25h1" },
  topics: { title: "Topics", view: Topics, icon: "M2 4h12M2 8h12M2 12h7", count: (o) => o.userTopics },
  groups: {
    title: "Groups",
    view: Groups,
    icon: "M6 2h4v4H6zM2 10h4v4H2zM10 10h4v4h-4zM8 6v2M4 10V8h8v2",
    count: (o) => o.groups,
  },
  schemas: { title: "Schemas", view: Schemas, icon: "M6 2H4v4L2 8l2 2v4h2M10 2h2v4l2 2-2 2v4h-2" },
  faults: {
    title: "Faults",
    view: Faults,
    icon: "M9 1 3 9h4.5L7 15l6-8H8.5z",
    count: (o) => o.activeFaults,
    warns: true,
  },
  findings: {
    title: "Findings",
    view: Findings,
    icon: "M8 2 1 14h14zM8 7v3M8 12v.1",
    count: (o) => o.findings,
    warns: true,
  },
  events: { title: "Events", view: Events, icon: "M1 8h3l2-5 4 10 2-5h3" },
  snapshots: { title: "Snapshots", view: Snapshots, icon: "M8 2v8M5 7l3 3 3-3M2 11v3h12v-3" },
};

export function Shell() {
  useSharedState();
  const { overview, trouble, dialog } = state;
  const [name, below] = state.route.path;
  const item = name === "brokers" ? undefined : below; // there it names a tab
  const section = Object.hasOwn(SECTIONS, name) ? SECTIONS[name] : undefined;
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const opened = useRef(false);

  useLayoutEffect(() => {
    document.title = [item, section?.title, "kafsim"].filter(Boolean).join(" · ");
    if (opened.current) main.current?.focus({ preventScroll: true });
    opened.current = true;
    scrollTo(0, 0);
  }, [name, item]);

  let view = empty(trouble ? "Nothing is known about the cluster yet." : "Loading…");
  if (overview) view = section ? h(section.view, { overview }) : empty("The dashboard has no such page.");
  return html`
    <div class="shell">
      <header>
        <a class="brand" href=${address(["overview"])}><img src="dashboard/icon.svg" alt="" />kafsim</a>
        <nav aria-label="Sections">${Object.keys(SECTIONS).map((id) => sectionLink(id, id === name))}</nav>
        <p class="zone">Times are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}</p>
      </header>
      ${statusLine()}
      <main ref=${main} tabindex="-1" class=${trouble ? "stale" : ""}>${view}</main>
    </div>
    ${h(Notice, {})}
    ${dialog?.()}`;
}

/**
 * @param {string} id
 * @param {boolean} current
 */
function sectionLink(id, current) {
  const { title, icon, count, warns } = SECTIONS[id];
  const n = state.overview && count?.(state.overview);
  return html`
    <a href=${address([id])} aria-label=${title} aria-current=${current ? "page" : undefined}>
      <svg viewBox="0 0 16 16" aria-hidden="true"><path d=${icon} /></svg>
      ${title}
      ${n ? html`<span class=${warns ? "count warn" : "count"}>${number(n)}</span>` : null}
    </a>`;
}

/** The line has a fixed height, so that trouble moves nothing under the pointer. */
function statusLine() {
  const { tone, headline, details } = status();
  return html`
    <div id="status" class=${tone}>
      <p><strong role="status">${headline}</strong> <span>${details}</span></p>
      ${state.rest && !state.trouble && button("Update now", refresh, { kind: "quiet" })}
    </div>`;
}

function status() {
  const { overview, trouble, rest } = state;
  if (trouble) {
    const details = overview ? `This is its state at ${dateTime(overview.now)}. Actions are off.` : "";
    return { tone: "bad", headline: trouble, details };
  }
  if (!overview) return { tone: "", headline: "Connecting", details: "" };
  if (rest) {
    const details = `Costly view, read at ${dateTime(rest.since)}.`;
    return { tone: "info", headline: `Updated every ${number(Math.ceil(rest.ms / 1000))} s.`, details };
  }
  const { cluster } = overview;
  if (cluster.memoryFull) {
    const details = `${plural(cluster.refusedWrites, "write")} refused at --memory-limit. Empty or delete a topic.`;
    return { tone: "warn", headline: "Memory is full.", details };
  }
  const facts = [
    `Kafka ${cluster.kafkaVersion}`,
    cluster.clockAhead !== "0s" && `clock ${cluster.clockAhead} ahead`,
    `${bytes(cluster.memoryBytes)} of ${bytes(cluster.memoryLimitBytes)}`,
    cluster.evictedRecords > 0 && `${plural(cluster.evictedRecords, "record")} evicted to stay within it`,
  ];
  return { tone: "good", headline: "Live", details: facts.filter(Boolean).join(" · ") };
}

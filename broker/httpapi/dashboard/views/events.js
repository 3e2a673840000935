import { useEvents } from "../core/feed.js";
import { matcher, number } from "../core/format.js";
import { address, here } from "../core/route.js";
import { state } from "../core/state.js";
import { html, useMemo } from "../core/view.js";
import { select } from "../ui/form.js";
import { filterBox, pageOf, parameter, toggle, toolbar } from "../ui/list.js";
import { badge, callout, empty, heading, time } from "../ui/parts.js";

/** So many events of one kind and cause, each within the gap of the last, are shown as one row. */
const BURST = 8;
const BURST_GAP_MS = 1000;

/** @param {{ overview: Overview }} props */
export function Events({ overview }) {
  const feed = useEvents(overview.run);
  const { q, kind, details, burst } = state.route.query;
  const events = details ? feed.all : feed.main;
  const kinds = useMemo(() => [...new Set(events.map((event) => event.kind))].sort(), [events]);
  const rows = useMemo(() => {
    const matches = matcher(q);
    const [first, last] = burst ? burst.split("-").map(Number) : [0, Infinity];
    const wanted = events.filter(
      (e) => (!kind || e.kind === kind) && e.seq >= first && e.seq <= last && matches(`${e.kind} ${e.message}`),
    );
    return kind || q ? wanted.map((event) => [event]).reverse() : fold(wanted);
  }, [events, q, kind, burst]);

  const page = pageOf(rows);
  const filters = html`
    ${filterBox("Filter events")}
    <div class="unlabelled">${select("Kind", parameter("kind"), [["", "Every kind"], ...kinds])}</div>
    ${toggle("Details too", "details")}`;
  const everything = here({ burst: undefined, kind: undefined, offset: undefined });
  return html`
    ${heading("Events")}
    ${toolbar(filters, page)}
    ${burst && callout("plain", html`These are the events of one burst. <a href=${everything}>Show all events</a>`)}
    <div class="card">${feed.begun ? eventList(page.rows) : empty("Loading…")}</div>`;
}

/**
 * Makes rows of events, newest first. A burst, such as a kill's change of every leader, is one row.
 * @param {ClusterEvent[]} events oldest first
 */
export function fold(events) {
  /** @type {ClusterEvent[][]} */
  const runs = [];
  /** @type {Map<string, ClusterEvent[]>} */
  const latest = new Map();
  for (const event of events) {
    const key = `${event.kind} ${event.cause} ${event.level}`;
    const run = latest.get(key);
    if (run && Date.parse(event.time) - Date.parse(newest(run).time) <= BURST_GAP_MS) run.push(event);
    else latest.set(key, runs[runs.push([event]) - 1]);
  }
  const rows = runs.flatMap((run) => (run.length >= BURST ? [run] : run.map((event) => [event])));
  return rows.sort((a, b) => newest(b).seq - newest(a).seq);
}

/** @param {ClusterEvent[]} run */
const newest = (run) => run[run.length - 1];

/** @param {ClusterEvent[][]} rows */
export const eventList = (rows) =>
  rows.length === 0 ? empty("No event to show.") : html`<ol class="events">${rows.map(eventRow)}</ol>`;

/** @param {ClusterEvent[]} run */
function eventRow(run) {
  const { kind, level, message, seq, time: when } = newest(run);
  const burst = address(["events"], { kind, burst: `${run[0].seq}-${seq}`, details: level === "debug" });
  return html`
    <li key=${run[0].seq} class=${level === "debug" ? "note" : undefined}>
      ${time(when, true)}
      ${badge(level === "warn" ? "warn" : "plain", kind)}
      <p>${message} ${run.length > 1 && html`<a href=${burst}>and ${number(run.length - 1)} more</a>`}</p>
    </li>`;
}

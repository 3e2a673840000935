// A topic's records, newest first, with a search. The newest page is the live tail.

import { dateTime, number, plural, ranges, withZone } from "../core/format.js";
import { api, read } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { go, here, setQuery } from "../core/route.js";
import { state } from "../core/state.js";
import { h, html } from "../core/view.js";
import { button } from "../ui/buttons.js";
import { input } from "../ui/form.js";
import { FIRST_PAGE, PAGE, parameter, table, toggle } from "../ui/list.js";
import { callout, loaded, note, time } from "../ui/parts.js";
import { RecordDrawer } from "./record.js";
import { marks, preview } from "./record-data.js";

const SEARCH = ["text", "key", "header", "since", "until"];

/** @param {{ topic: Topic }} props */
export function Records({ topic }) {
  const { query } = state.route;
  const asked = {
    topic: topic.name,
    partition: query.partition,
    text: query.text,
    key: query.key,
    header: query.header,
    since: withZone(query.since),
    until: withZone(query.until),
    committed: Boolean(query.committed),
  };
  const offset = query.partition && query.offset;
  const place = { before: query.before, after: query.after, oldest: Boolean(query.oldest), offset };
  /** @type {Loaded<RecordPage>} */
  const result = useLoad(api("records", { ...asked, ...place }), async (cancel, last) =>
    last && state.route.query.paused ? last : readPage(asked, place, cancel, last),
  );
  const atNewest = !Object.values(place).some(Boolean);
  return html`
    ${searchFields(topic)}
    <div class="row toolbar">
      ${toggle("Read committed", "committed")}
      <label class="toggle">
        <input type="checkbox" checked=${Boolean(query.paused)} onChange=${() => setQuery({ paused: !query.paused })} />Pause updates
      </label>
      <p id="records-summary" class="note">${result.data && summary(result.data, atNewest)}</p>
      ${pager(result, atNewest)}
    </div>
    ${loaded(result, recordTable)}
    ${query.open && h(RecordDrawer, { key: query.open, topic, position: query.open })}`;
}

/**
 * Reads a page. The server gives a search only so much time at once, so this asks on until the page is full.
 * @param {Query} asked
 * @param {Query} place
 * @param {AbortSignal} cancel
 * @param {RecordPage} [last]
 */
async function readPage(asked, place, cancel, last) {
  /** @type {RecordPage} */
  let page = await read(api("records", { ...asked, ...place, limit: PAGE, unless: last?.version }), cancel);
  if (last && page.unchanged) return last;
  const forward = Boolean(place.after || place.oldest || place.offset);
  while (page.partial && page.records.length < PAGE && (forward ? page.newer : page.older)) {
    const cursor = forward ? { after: page.newer } : { before: page.older };
    /** @type {RecordPage} */
    const next = await read(api("records", { ...asked, ...cursor, limit: PAGE - page.records.length }), cancel);
    const [newer, older] = forward ? [next, page] : [page, next];
    page = {
      ...page,
      records: [...newer.records, ...older.records],
      newer: newer.newer,
      older: older.older,
      searched: page.searched + next.searched,
      partial: next.partial,
    };
  }
  return page;
}

/** @param {Topic} topic */
function searchFields(topic) {
  const search = (/** @type {string} */ placeholder) => ({ type: "search", placeholder });
  const count = { type: "number", min: 0 };
  const disabled = !state.route.query.partition;
  return html`
    <div class="search" role="search">
      ${input("Text", parameter("text"), search("in key, value or headers"))}
      ${input("Key", parameter("key"), search("exactly"))}
      ${input("Header", parameter("header"), search("name=value"))}
      ${input("Since", parameter("since"), search("10m, or date"))}
      ${input("Until", parameter("until"), search("now"))}
      ${input("Partition", parameter("partition"), { ...count, max: topic.partitions - 1, placeholder: "all" })}
      ${input("From offset", parameter("offset"), { ...count, disabled, title: "Needs a partition" })}
    </div>`;
}

/**
 * @param {Loaded<RecordPage>} result
 * @param {boolean} atNewest
 */
function pager({ data, pending }, atNewest) {
  /** @type {(text: string, place: Query, possible: unknown) => View} */
  const step = (text, place, possible) =>
    button(text, () => go(here({ ...FIRST_PAGE, ...place })), { off: !possible, repeatable: true });
  const page = pending ? undefined : data;
  return html`
    <div class="row pager">
      ${step("Newest", {}, !atNewest)}
      ${step("Newer", { after: page?.newer }, page?.newer)}
      ${step("Older", { before: page?.older }, page?.older)}
      ${step("Oldest", { oldest: true }, page?.older)}
    </div>`;
}

/** @param {StoredRecord} record */
const position = ({ partition, offset }) => `${partition}:${offset}`;

const isSearch = () => SEARCH.some((name) => state.route.query[name]);

/**
 * @param {RecordPage} page
 * @param {boolean} atNewest
 */
function summary({ records, searched, older }, atNewest) {
  const parts = [
    state.route.query.paused ? "Paused" : atNewest && !state.trouble && !state.rest && "Following",
    `${atNewest && older ? "the newest " : ""}${plural(records.length, "record")}`,
    isSearch() && `${number(searched)} searched`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** @param {RecordPage} page */
function recordTable({ records, leaderless, older, since, until }) {
  /** @param {StoredRecord} r */
  const link = (r) =>
    html`<a class="whole-row" href=${here({ open: position(r) })} aria-label="Open offset ${r.offset} of partition ${r.partition}">${r.offset}</a>`;
  /** @type {(Column<StoredRecord> | false)[]} */
  const columns = [
    { title: "Partition", cell: (r) => r.partition, class: "number partition" },
    { title: "Offset", cell: link, class: "number offset" },
    { title: "Time", cell: (r) => (r.timestamp < 0 ? note("none") : time(r.timestamp, true)), class: "when" },
    { title: "Key", cell: (r) => html`<div class="preview">${preview(r.key)}</div>`, class: "key" },
    { title: "Value", cell: (r) => html`<div class="preview">${marks(r)}${preview(r.value)}</div>`, class: "value" },
    records.some((r) => r.headers.length > 0) && { title: "Headers", cell: headers, class: "headers" },
  ];
  const unread = `No leader, so not read: ${leaderless.length > 1 ? "partitions" : "partition"} ${ranges(leaderless)}.`;
  let nothing = isSearch() ? "No record matches." : "No records here.";
  if (leaderless.length > 0) nothing = "Nothing to show from the partitions that could be read.";
  // A time such as 10m is that of the last reading, and a quiet topic is not read again.
  const period = [since !== undefined && `since ${dateTime(since)}`, until !== undefined && `until ${dateTime(until)}`];
  return html`
    ${leaderless.length > 0 && callout("warn", unread)}
    ${period.some(Boolean) && note(`Records ${period.filter(Boolean).join(", ")}.`)}
    <div class="records">${table(records, position, columns, nothing)}</div>
    ${older && html`<a class="pager" href=${here({ ...FIRST_PAGE, before: older })} onClick=${() => scrollTo(0, 0)}>Older records</a>`}`;
}

/** @param {StoredRecord} record */
function headers({ headers, headersOmitted }) {
  if (headers.length === 0) return null;
  const lines = headers.map(({ key, value }) => html`<div>${note(`${key}=`)}${preview(value)}</div>`);
  return html`<div class="preview">${lines}${headersOmitted && note(`and ${number(headersOmitted)} more`)}</div>`;
}

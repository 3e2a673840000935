// The timeline of rebalances: a lane for each member and a column for each rebalance, newest first.
// Rebalances last milliseconds and lie minutes apart, so each column has its own scale.

import { lasting, number } from "../core/format.js";
import { api } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { html } from "../core/view.js";
import { listQuery, toolbar } from "../ui/list.js";
import { badge, bar, empty, loaded, note, time } from "../ui/parts.js";
import { memberName } from "./group-parts.js";

const COLUMNS = 8;
const MOST_LANES = 50;

/** @param {{ group: string }} props */
export function Rebalances({ group }) {
  /** @type {Loaded<Paged & { rebalances: Rebalance[] }>} */
  const list = useLoad(api("rebalances", { ...listQuery([], COLUMNS), group }));
  const legend = html`
    <p class="legend">
      <span>◆ caused it</span>
      <span><i class="pending" /> was waited for</span>
      <span>− gave up, + got partitions (longest time with no owner)</span>
    </p>`;
  return html`
    ${toolbar(legend, list.data, COLUMNS)}
    ${loaded(list, ({ rebalances }) => (rebalances.length > 0 ? lanes(rebalances) : empty("No rebalance is on record.")))}`;
}

/** @param {Rebalance[]} rebalances */
function lanes(rebalances) {
  const involved = rebalances.flatMap((r) => [
    r.member,
    ...r.waits.map((wait) => wait.member),
    ...r.moves.flatMap((move) => [move.from, move.to]),
  ]);
  const all = [...new Map(involved.flatMap((m) => (m ? [[m.id, m]] : []))).values()];
  const members = all
    .slice(0, MOST_LANES)
    .sort((a, b) => a.clientId.localeCompare(b.clientId) || a.id.localeCompare(b.id));
  const lane = (/** @type {Member} */ member) => html`
    <tr key=${member.id}><th scope="row">${memberName(member)}</th>${rebalances.map((r) => cell(r, member.id))}</tr>`;
  return html`
    <div class="lanes" tabindex="0" role="group" aria-label="Rebalances, newest first">
      <table>
        <thead><tr><th>${note("Newest first")}</th>${rebalances.map(head)}</tr></thead>
        <tbody>${members.map(lane)}</tbody>
      </table>
    </div>
    ${all.length > MOST_LANES && note(`kafsim group explain has ${number(all.length - MOST_LANES)} more members.`)}`;
}

/** @param {Rebalance} r */
const head = (r) => html`
  <th key=${r.number} scope="col">
    <strong>${r.number}. ${r.cause}</strong>
    ${time(r.time)}
    <div>took ${lasting(r.tookMs)} ${r.outcome !== "completed" && badge("warn", r.outcome)}</div>
    ${r.reason && html`<div class="preview" title=${r.reason}>${r.reason}</div>`}
  </th>`;

/**
 * @param {Rebalance} r
 * @param {string} id
 */
function cell(r, id) {
  const scale = Math.max(r.tookMs, 0.001);
  const waits = r.waits.filter((wait) => wait.member.id === id);
  const got = r.moves.filter((move) => move.to?.id === id);
  const gave = r.moves.filter((move) => move.from?.id === id);
  const unowned = got.reduce((most, move) => Math.max(most, move.unownedMs), 0);
  const words = [
    r.member?.id === id && "◆",
    gave.length && `−${gave.length}`,
    got.length && `+${got.length}`,
    unowned >= 0.5 && `(${lasting(unowned)})`,
  ];
  const text = words.filter(Boolean).join(" ");
  const bars = waits.map((w) =>
    bar("pending", Math.min(w.atMs / scale, 0.98), Math.min((w.atMs + w.tookMs) / scale, 1)),
  );
  return html`
    <td key=${r.number}>
      ${(text || bars.length > 0) && html`<div class="track">${bars}</div>`}
      ${text}
      ${waits.map((wait) => html`<div class="note">${wait.for} ${lasting(wait.tookMs)}</div>`)}
    </td>`;
}

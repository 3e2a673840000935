// The timeline of rebalances: a lane for each member and a column for each rebalance.
// Rebalances last milliseconds and lie minutes apart, so each column has its own scale.

import { bar, el } from "./dom.js";

export const MAX_REBALANCES = 6;
const MAX_LANES = 20;

/** @param {number} ms */
const lasting = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

/** @param {Rebalance[]} rebalances */
export function drawLanes(rebalances) {
  if (rebalances.length === 0) return [];
  const involved = rebalances.flatMap((r) => [
    r.member,
    ...r.waits.map((w) => w.member),
    ...r.moves.flatMap((m) => [m.from, m.to]),
  ]);
  const members = [...new Map(involved.flatMap((m) => (m ? [[m.id, m]] : []))).values()].slice(-MAX_LANES);
  const grid = el(
    "div",
    { class: "lanes", role: "group", "aria-label": "Latest rebalances" },
    el("span", { class: "note" }, "Rebalances"),
  );
  grid.style.gridTemplateColumns = `7rem repeat(${rebalances.length}, minmax(7rem, 1fr))`;
  for (const r of rebalances) {
    const took = `${lasting(r.tookMs)}${r.outcome === "completed" ? "" : `, ${r.outcome}`}`;
    grid.append(
      el(
        "div",
        { class: "lane-head", title: r.reason ?? "" },
        el("strong", {}, `${r.number}. ${r.cause}`),
        el("p", { class: "note" }, took),
      ),
    );
  }
  for (const member of members) {
    grid.append(
      el("span", { class: "lane-name", title: member.id }, member.clientId),
      ...rebalances.map((r) => drawCell(r, member.id)),
    );
  }
  const legend = el(
    "p",
    { class: "legend" },
    el("span", {}, "◆ caused it"),
    el("span", {}, el("i", { class: "swatch waiting" }), " was waited for"),
    el("span", {}, "− gave up, + got partitions (longest time with no owner)"),
  );
  return [grid, legend];
}

/**
 * @param {Rebalance} r
 * @param {string} id
 */
function drawCell(r, id) {
  const scale = Math.max(r.tookMs, 0.001);
  const waits = r.waits.filter((w) => w.member.id === id);
  const got = r.moves.filter((m) => m.to?.id === id);
  const gave = r.moves.filter((m) => m.from?.id === id);
  const unowned = got.reduce((most, m) => Math.max(most, m.unownedMs), 0);
  const words = [
    r.member?.id === id && "◆",
    gave.length && `−${gave.length}`,
    got.length && `+${got.length}`,
    unowned >= 0.5 && `(${lasting(unowned)})`,
  ];
  const cell = el("div", { class: "lane-cell", title: waits.map((w) => `${w.for}: ${lasting(w.tookMs)}`).join(", ") });
  const bars = waits.map((w) =>
    bar("waiting", Math.min(w.atMs / scale, 0.98), Math.min((w.atMs + w.tookMs) / scale, 1)),
  );
  const text = words.filter(Boolean).join(" ");
  if (text || bars.length > 0) cell.append(el("div", { class: "track" }, ...bars), text);
  return cell;
}

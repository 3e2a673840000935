import { call, changed } from "./api.js";
import { el, find, offer, part, plural, row, showAll } from "./dom.js";
import { drawLanes, MAX_REBALANCES } from "./lanes.js";

const MAX_MEMBERS = 100;

const choice = find("#group-choice", HTMLSelectElement);
choice.addEventListener("change", changed);

/** @param {Group[]} groups */
export async function showGroups(groups) {
  offer(
    choice,
    groups.map((g) => g.id),
  );
  const group = groups.find((g) => g.id === choice.value);
  /** @type {{ rebalances: Rebalance[] }} */
  const history = group
    ? await call(`groups/${encodeURIComponent(group.id)}/rebalances`).catch(() => ({ rebalances: [] }))
    : { rebalances: [] };
  showAll(part("group"), [{ group, rebalances: history.rebalances.slice(-MAX_REBALANCES) }], (shown) =>
    shown.group
      ? drawGroup(shown.group, shown.rebalances)
      : el("p", { class: "note" }, "No consumer has joined a group."),
  );
}

/**
 * @param {Group} group
 * @param {Rebalance[]} rebalances
 */
function drawGroup(group, rebalances) {
  /** @type {Map<string, number>} */
  const lags = new Map();
  for (const p of group.partitions) lags.set(p.owner, (lags.get(p.owner) ?? 0) + Math.max(p.lag, 0));
  const rows = group.members.slice(0, MAX_MEMBERS).map((m) => {
    const owned = Object.entries(m.assignment).map(([topic, partitions]) => `${topic} ${ranges(partitions)}`);
    return row(
      m.instanceId ? `${m.clientId} (${m.instanceId})` : m.clientId,
      owned.join("; ") || "nothing",
      String(lags.get(m.id) ?? 0),
    );
  });
  if (group.members.length > MAX_MEMBERS) rows.push(row(`and ${group.members.length - MAX_MEMBERS} more`, "", ""));
  const facts = [
    group.type === "consumer" ? "KIP-848" : group.type,
    group.assignor,
    plural(group.members.length, "member"),
    `lag ${group.lag}`,
  ];
  return el(
    "div",
    {},
    el(
      "p",
      {},
      el("strong", { class: group.state === "Stable" ? "good" : "warn" }, group.state),
      ` · ${facts.filter(Boolean).join(" · ")}`,
    ),
    ...group.waitingFor.slice(0, 3).map((what) => el("p", { class: "warn" }, `Waiting for ${what}`)),
    el("table", {}, el("tr", {}, ...["Member", "Owns", "Lag"].map((title) => el("th", {}, title))), ...rows),
    ...drawLanes(rebalances),
  );
}

/**
 * Writes sorted numbers as "0–3, 7".
 * @param {number[]} numbers
 */
function ranges(numbers) {
  const runs = [];
  for (let first = 0, last = 0; first < numbers.length; first = ++last) {
    while (numbers[last + 1] === numbers[last] + 1) last++;
    runs.push(first === last ? numbers[first] : `${numbers[first]}–${numbers[last]}`);
  }
  return runs.join(", ");
}

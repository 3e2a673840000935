import { changed, filled, onSubmit } from "./api.js";
import { bar, el, find, part, plural, showAll } from "./dom.js";

const MAX_TILES = 1200;

const filter = find("#partition-filter", HTMLFormElement);
filter.addEventListener("input", changed);
onSubmit(filter, async () => {});

/** @param {Topic[]} topics */
export function showPartitions(topics) {
  const { topic: wanted = "", unhealthy, internal } = filled(filter);
  let matching = 0;
  const shown = [];
  for (const topic of topics.filter((t) => t.name.includes(wanted) && (internal || !t.internal))) {
    const partitions = topic.partitions.filter((p) => !unhealthy || problemOf(p));
    if (partitions.length > 0 && matching < MAX_TILES)
      shown.push({ name: topic.name, partitions: partitions.slice(0, MAX_TILES - matching) });
    matching += partitions.length;
  }
  const container = part("topics");
  const names = shown.map((topic) => topic.name);
  showAll(container, names, (name) => el("div", { class: "topic" }, el("h3", {}, name), el("div", { class: "tiles" })));
  const grids = container.querySelectorAll(".tiles");
  for (const [i, topic] of shown.entries()) showAll(grids[i], topic.partitions, drawPartition);

  let note = matching === 0 ? "No partition to show." : "";
  if (matching > MAX_TILES)
    note = `Showing ${MAX_TILES} of ${plural(matching, "partition")}. Narrow the filter to see the rest.`;
  part("topics-note").textContent = note;
}

/** @param {Partition} p */
function problemOf(p) {
  if (p.leader < 0) return { tone: "bad", text: "no leader" };
  if (p.isr.length < p.minIsr) return { tone: "bad", text: "below min ISR" };
  if (p.isr.length < p.replicas.length) return { tone: "warn", text: `ISR ${p.isr.length} of ${p.replicas.length}` };
  return undefined;
}

/** @param {Partition} p */
function drawPartition(p) {
  const start = Math.min(...p.replicas.map((r) => r.logStartOffset));
  const span = Math.max(1, ...p.replicas.map((r) => r.logEndOffset - start));
  /** @param {number} offset */
  const at = (offset) => (offset - start) / span;
  const replicas = p.replicas.map((r) => {
    const inSync = p.isr.includes(r.broker);
    const committed = inSync ? Math.min(r.logEndOffset, p.highWatermark) : r.logEndOffset;
    const track = el(
      "span",
      { class: "track" },
      bar(inSync ? "committed" : "behind", at(r.logStartOffset), at(committed)),
    );
    if (committed < r.logEndOffset) track.append(bar("pending", at(committed), at(r.logEndOffset)));
    if (p.leader >= 0) track.append(bar("mark", at(p.highWatermark)));
    const role = r.broker === p.leader ? "leader" : inSync ? "in sync" : "out of the ISR";
    const label = `broker ${r.broker}, ${role}, log end ${r.logEndOffset}, high watermark ${p.highWatermark}`;
    return el(
      "div",
      { class: inSync ? "replica" : "replica note", role: "img", "aria-label": label, title: label },
      el("span", {}, `${r.broker}${r.broker === p.leader ? "★" : ""}`),
      track,
      el("span", {}, String(r.logEndOffset)),
    );
  });
  const { tone, text } = problemOf(p) ?? { tone: "note", text: `epoch ${p.leaderEpoch}` };
  return el(
    "div",
    { class: "tile" },
    el("p", {}, el("strong", {}, `#${p.partition}`), el("span", { class: tone }, text)),
    ...replicas,
  );
}

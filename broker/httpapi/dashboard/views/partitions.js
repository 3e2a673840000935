// A tile for each partition, with a bar for each replica's log.

import { number } from "../core/format.js";
import { api, segment, send } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { address } from "../core/route.js";
import { h, html } from "../core/view.js";
import { dialogButton, formDialog } from "../ui/dialog.js";
import { select, useFields } from "../ui/form.js";
import { filterBox, listQuery, toggle, toolbar } from "../ui/list.js";
import { badge, bar, empty, loaded, note } from "../ui/parts.js";

const TILES = 48;

/**
 * The partitions of one topic, or of all.
 * @param {{ topic?: Topic }} props
 */
export function Partitions({ topic }) {
  const query = { ...listQuery(["unhealthy", "internal"], TILES), ...(topic && { topic: topic.name, internal: true }) };
  /** @type {Loaded<Paged & { partitions: Partition[] }>} */
  const list = useLoad(api("partitions", query));
  const filters = html`
    ${!topic && filterBox("Filter by topic")}
    ${toggle("Only unhealthy", "unhealthy")}
    ${!topic && toggle("Internal topics", "internal")}`;
  return html`
    ${toolbar(filters, list.data, TILES)}
    ${loaded(list, ({ partitions }) => (partitions.length > 0 ? partitionTiles(partitions, topic) : empty("No partition to show.")))}`;
}

/**
 * @param {Partition[]} partitions
 * @param {Topic} [topic] set in the topic's own view, where a tile has more
 */
export const partitionTiles = (partitions, topic) => html`
  <div class="tiles">${partitions.map((partition) => tile(partition, topic))}</div>
  <p class="legend">
    <span>★ leader</span>
    <span><i class="committed" /> committed</span>
    <span><i class="pending" /> above the high watermark</span>
    <span><i class="behind" /> out of the ISR</span>
    <span><i class="mark" /> high watermark</span>
  </p>`;

/** @param {Partition} p */
function health({ problems, isr, replicas, leaderEpoch }) {
  if (problems.includes("leaderless")) return badge("bad", "no leader");
  if (problems.includes("leader-down")) return badge("bad", "leader down");
  if (problems.includes("under-min-isr")) return badge("bad", "below min ISR");
  if (problems.includes("under-replicated")) return badge("warn", `ISR ${isr.length} of ${replicas.length}`);
  if (problems.includes("follower-behind")) return badge("warn", "follower behind");
  return note(`epoch ${leaderEpoch}`);
}

/**
 * @param {Partition} p
 * @param {Topic} [topic]
 */
function tile(p, topic) {
  const name = `${p.topic}-${p.partition}`;
  const records = address(["topics", p.topic, "records"], { partition: p.partition });
  const details = () => html`
    <div class="tile-line">
      ${note(p.leader < 0 ? "offsets unknown" : `starts at ${number(p.logStartOffset)}`)}
      ${topic && dialogButton("Elect", () => h(Election, { topic, partition: p }), { name: `Elect a leader of ${name}`, kind: "quiet" })}
    </div>`;
  return html`
    <div key=${name} class="tile">
      <div class="tile-line"><a href=${records}>${topic ? `Partition ${p.partition}` : name}</a>${health(p)}</div>
      ${replicaBars(p)}
      ${topic && details()}
    </div>`;
}

/** @param {Partition} p */
function replicaBars(p) {
  const start = Math.min(...p.replicas.map((r) => r.logStartOffset));
  const span = Math.max(1, ...p.replicas.map((r) => r.logEndOffset - start));
  const at = (/** @type {number} */ offset) => (offset - start) / span;
  const led = p.leader >= 0;
  return p.replicas.map((r) => {
    const inSync = p.isr.includes(r.broker);
    const committed = inSync && led ? Math.min(r.logEndOffset, p.highWatermark) : r.logEndOffset;
    const role = r.broker === p.leader ? "leader" : inSync ? "in sync" : "out of the ISR";
    const label = `broker ${r.broker}, ${role}, log end ${r.logEndOffset}, high watermark ${led ? p.highWatermark : "unknown"}`;
    return html`
      <div key=${r.broker} class=${inSync ? "replica" : "replica note"} role="img" aria-label=${label} title=${label}>
        <span>${r.broker}${r.broker === p.leader && "★"}</span>
        <span class="track">
          ${bar(inSync && led ? "committed" : "behind", at(r.logStartOffset), at(committed))}
          ${committed < r.logEndOffset && bar("pending", at(committed), at(r.logEndOffset))}
          ${led && bar("mark", at(p.highWatermark))}
        </span>
        <span>${number(r.logEndOffset)}</span>
      </div>`;
  });
}

/** @param {{ topic: Topic, partition: Partition }} props */
function Election({ topic, partition: p }) {
  const [{ leader }, bind] = useFields({ leader: "preferred" });
  const name = `${topic.name}-${p.partition}`;
  /** @type {[string, string][]} */
  const choices = p.isr.map((id) => [String(id), `Broker ${id}`]);
  if (p.leader < 0) choices.push(["unclean", "Any live replica, which can lose committed records"]);
  return formDialog(`Elect a leader of ${name}`, {
    submit: "Elect",
    body: select("Leader", bind("leader"), [["preferred", "The preferred replica"], ...choices]),
    async action() {
      const named = leader !== "preferred" && leader !== "unclean";
      const path = `v1/topics/${segment(topic.name)}/partitions/${p.partition}/${named ? "move-leader" : "elect-leader"}`;
      const body = named ? { broker: Number(leader) } : { unclean: leader === "unclean" };
      /** @type {{ partitions: Partition[] }} */
      const after = await send("POST", path, body, { topicId: topic.id });
      return `Broker ${after.partitions[p.partition].leader} leads ${name}.`;
    },
  });
}

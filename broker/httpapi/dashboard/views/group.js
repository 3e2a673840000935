import { number, ranges } from "../core/format.js";
import { api, segment, send } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { address, go } from "../core/route.js";
import { h, html } from "../core/view.js";
import { confirmation, dialogButton } from "../ui/dialog.js";
import { filterBox, listQuery, pageOf, table, toggle, toolbar } from "../ui/list.js";
import { badge, callout, facts, heading, loaded, note, tabbed, topicLink } from "../ui/parts.js";
import { groupState, groupType, lag, memberName } from "./group-parts.js";
import { Rebalances } from "./rebalances.js";
import { ResetOffsets } from "./reset-offsets.js";

const MOST_WAITS = 3;

/** @param {{ id: string }} props */
export function GroupView({ id }) {
  /** @type {Loaded<GroupDetail>} */
  const result = useLoad(api("group", { ...listQuery(["lagging"]), group: id }));
  return html`${heading(id, result.data && controls(result.data), "Groups")}${loaded(result, contents)}`;
}

/** @param {GroupDetail} detail */
function contents(detail) {
  const { group } = detail;
  /** @param {View} view */
  const withWaits = (view) => html`
    ${view}
    ${group.waitingFor.slice(0, MOST_WAITS).map((what) => callout("warn", `Waiting for ${what}`))}`;
  return html`
    ${facts({
      State: groupState(group),
      Lag: lag(group.lag, group.knownLag),
      Members: number(group.members),
      Type: groupType(group),
      Assignor: group.assignor || "none",
      Epoch: group.epoch,
      Coordinator: group.coordinator < 0 ? "none" : `broker ${group.coordinator}`,
    })}
    ${tabbed(["groups", group.id], {
      Partitions: () => withWaits(partitions(detail)),
      Members: () => withWaits(members(detail)),
      Rebalances: () => withWaits(h(Rebalances, { group: group.id })),
    })}`;
}

/** @param {GroupDetail} detail */
function controls({ group, topics }) {
  const { id } = group;
  const consequence = "Its offsets go too. Only a group with no members can be deleted.";
  const remove = confirmation(`Delete ${id}?`, consequence, "Delete", async () => {
    await send("DELETE", `v1/groups/${segment(id)}`);
    go(address(["groups"]));
    return `Deleted ${id}.`;
  });
  return html`
    ${dialogButton("Reset offsets", () => h(ResetOffsets, { group, topics }))}
    ${dialogButton("Delete", remove, { name: "Delete the group", kind: "danger" })}`;
}

/** @param {GroupDetail} detail */
function partitions(detail) {
  const share = detail.group.type === "share";
  const byId = new Map(detail.members.map((member) => [member.id, member]));
  /** @param {string} id */
  const owner = (id) => html`<div>${memberName(byId.get(id) ?? { id, clientId: "", host: "" })}</div>`;
  /** @param {GroupPartition} p */
  const committed = ({ topic, partition, committed: offset }) =>
    offset === null
      ? note("none")
      : html`<a href=${address(["topics", topic, "records"], { partition, offset })}>${number(offset)}</a>`;
  /** @type {(Column<GroupPartition> | false)[]} */
  const columns = [
    { title: "Topic", cell: (p) => topicLink(p.topic), class: "name" },
    { title: "Partition", cell: (p) => p.partition, class: "number" },
    { title: share ? "Members" : "Owner", cell: (p) => (p.owners.length > 0 ? p.owners.map(owner) : note("none")) },
    { title: share ? "Start offset" : "Committed", cell: committed, class: "number" },
    share && { title: "Locked", cell: (p) => number(p.acquired ?? 0), class: "number" },
    {
      title: "End",
      cell: (p) => (p.highWatermark === null ? note("no leader") : number(p.highWatermark)),
      class: "number",
    },
    { title: "Lag", cell: (p) => lag(p.lag), class: "number" },
  ];
  return html`
    ${toolbar(html`${filterBox("Filter by topic")}${toggle("Only lagging", "lagging")}`, detail)}
    ${table(detail.partitions, (p) => `${p.topic}-${p.partition}`, columns, "No partition to show.")}
    ${share && note("Members share a partition. The start offset is its first record that is not complete, and lag counts those that are not.")}`;
}

/** @param {GroupDetail} detail */
function members({ group, members }) {
  const streams = group.type === "streams";
  const share = group.type === "share";
  const page = pageOf(members);
  const tasks = (/** @type {string[] | undefined} */ names) => names?.join(", ") || note("none");
  /** @type {(Column<GroupMember> | false)[]} */
  const columns = [
    { title: "Member", cell: member, class: "name" },
    streams && { title: "Process", cell: (m) => html`<code>${m.processId}</code>` },
    streams && { title: "Active tasks", cell: (m) => tasks(m.activeTasks) },
    streams && { title: "Standby tasks", cell: (m) => tasks(m.standbyTasks) },
    { title: share || streams ? "Reads" : "Owns", cell: assignment },
    !share && { title: "Lag", cell: (m) => lag(m.lag), class: "number" },
    { title: "", cell: (m) => evictButton(group, m), class: "buttons" },
  ];
  return html`
    ${page.total > page.rows.length && toolbar(null, page)}
    ${table(page.rows, (m) => m.id, columns, "The group has no members.")}
    ${group.members > members.length && note(`kafsim group describe lists ${number(group.members - members.length)} more.`)}`;
}

/** @param {GroupMember} m */
const member = (m) => html`
  ${memberName(m)}
  <div class="row">
    ${note(m.host)}${m.leader && badge("plain", "leader")}${m.away && badge("warn", "away")}
    ${m.revoking > 0 && badge("warn", `giving up ${m.revoking}`)}
  </div>`;

/** @param {GroupMember} m */
function assignment(m) {
  if (m.partitions === 0) return note("nothing");
  const topics = Object.entries(m.assignment);
  const rest = topics.reduce((left, [, numbers]) => left - numbers.length, m.partitions);
  const lines = topics.map(([topic, numbers]) => html`<div>${topicLink(topic)} ${ranges(numbers)}</div>`);
  return [lines, rest > 0 && note(`and ${number(rest)} more`)];
}

/**
 * @param {Group} group
 * @param {GroupMember} m
 */
function evictButton(group, m) {
  const consequence = `The member ${m.id} is removed as if its session had timed out. A live client joins again.`;
  const evict = confirmation("Evict this member?", consequence, "Evict", async () => {
    await send("POST", `v1/groups/${segment(group.id)}/evict`, { member: m.id });
    return `Evicted ${m.id}.`;
  });
  return dialogButton("Evict", evict, { name: `Evict ${m.id}`, kind: "quiet" });
}

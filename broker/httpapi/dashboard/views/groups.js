import { number } from "../core/format.js";
import { api } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { state } from "../core/state.js";
import { h, html } from "../core/view.js";
import { filterBox, listQuery, table, toolbar } from "../ui/list.js";
import { groupLink, heading, loaded, topicLink } from "../ui/parts.js";
import { GroupView } from "./group.js";
import { groupState, groupType, lag } from "./group-parts.js";

export function Groups() {
  const id = state.route.path[1];
  return id === undefined ? html`${heading("Groups")}${h(GroupList, {})}` : h(GroupView, { key: id, id });
}

/** @param {Group} group */
function topicsOf({ topics, topicCount }) {
  const rest = topicCount - topics.length;
  return [topics.map((topic, i) => [i > 0 && ", ", topicLink(topic)]), rest > 0 && ` and ${number(rest)} more`];
}

/** @type {Column<Group>[]} */
const COLUMNS = [
  { title: "Group", cell: (g) => groupLink(g.id), class: "name" },
  { title: "State", cell: groupState },
  { title: "Type", cell: groupType },
  { title: "Topics", cell: topicsOf },
  { title: "Members", cell: (g) => number(g.members), class: "number" },
  { title: "Lag", cell: (g) => lag(g.lag, g.knownLag), class: "number" },
];

/**
 * The groups that read a topic, or all.
 * @param {{ topic?: string }} props
 */
export function GroupList({ topic }) {
  /** @type {Loaded<Paged & { groups: Group[] }>} */
  const list = useLoad(api("groups", { ...listQuery(), topic }));
  return html`
    ${toolbar(filterBox("Filter groups"), list.data)}
    ${loaded(list, ({ groups }) => table(groups, (g) => g.id, COLUMNS, "No group to show."))}`;
}

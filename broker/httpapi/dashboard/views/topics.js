import { bytes, number, plural } from "../core/format.js";
import { api, send } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { address, go } from "../core/route.js";
import { state } from "../core/state.js";
import { h, html } from "../core/view.js";
import { dialogButton, formDialog } from "../ui/dialog.js";
import { input, optionalNumber, textarea, useFields } from "../ui/form.js";
import { filterBox, listQuery, table, toggle, toolbar } from "../ui/list.js";
import { badge, heading, loaded, topicLink } from "../ui/parts.js";
import { measured, TopicView, topicHealth } from "./topic.js";

export function Topics() {
  const name = state.route.path[1];
  return name ? h(TopicView, { key: name, name }) : h(TopicList, {});
}

/** @type {Column<Topic>[]} */
const COLUMNS = [
  {
    title: "Topic",
    cell: (t) => html`${topicLink(t.name)} ${t.internal && badge("plain", "internal")}`,
    class: "name",
  },
  { title: "Health", cell: topicHealth },
  { title: "Cleanup", cell: (t) => t.cleanupPolicy },
  { title: "Partitions", cell: (t) => number(t.partitions), class: "number" },
  { title: "Replicas", cell: (t) => t.replicationFactor, class: "number" },
  { title: "Offsets", cell: (t) => measured(t, number(t.offsets)), class: "number" },
  { title: "Size", cell: (t) => measured(t, bytes(t.sizeBytes)), class: "number" },
];

function TopicList() {
  /** @type {Loaded<Paged & { topics: Topic[] }>} */
  const list = useLoad(api("topics", listQuery(["unhealthy", "internal"])));
  const filters = html`${filterBox("Filter topics")}${toggle("Only unhealthy", "unhealthy")}${toggle("Internal topics", "internal")}`;
  const create = dialogButton("Create a topic", () => h(CreateTopic, {}), { kind: "primary" });
  return html`
    ${heading("Topics", create)}
    ${toolbar(filters, list.data)}
    ${loaded(list, ({ topics }) => table(topics, (t) => t.name, COLUMNS, "No topic to show."))}`;
}

function CreateTopic() {
  const [values, bind] = useFields({ name: "", partitions: "", replicas: "", settings: "" });
  const count = { type: "number", min: 1, placeholder: "default" };
  return formDialog("Create a topic", {
    submit: "Create",
    body: html`
      ${input("Name", bind("name"), { required: true })}
      <div class="fields">${input("Partitions", bind("partitions"), count)}${input("Replicas", bind("replicas"), count)}</div>
      ${textarea("Settings, one on each line", bind("settings"), { rows: 3, placeholder: "cleanup.policy=compact" })}`,
    async action() {
      /** @type {{ name: string, partitions: unknown[] }} */
      const { name, partitions } = await send("POST", "v1/topics", {
        name: values.name.trim(),
        partitions: optionalNumber(values.partitions),
        replicas: optionalNumber(values.replicas),
        configs: parseSettings(values.settings),
      });
      go(address(["topics", name]));
      return `Created ${name} with ${plural(partitions.length, "partition")}.`;
    },
  });
}

/** @param {string} text */
function parseSettings(text) {
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, value] = line.match(/^([^=]+)=(.*)$/) ?? [];
      if (!name) throw new Error(`A setting is written NAME=VALUE, not "${line}".`);
      return [name.trim(), value.trim()];
    }),
  );
}

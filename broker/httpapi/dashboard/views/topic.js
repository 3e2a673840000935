import { bytes, number, plural } from "../core/format.js";
import { api, segment, send } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { address, go, setQuery } from "../core/route.js";
import { h, html, useRef } from "../core/view.js";
import { button } from "../ui/buttons.js";
import { confirmation, dialogButton, formDialog } from "../ui/dialog.js";
import { input, useFields } from "../ui/form.js";
import { FIRST_PAGE } from "../ui/list.js";
import { badge, callout, facts, heading, loaded, note, tabbed } from "../ui/parts.js";
import { GroupList } from "./groups.js";
import { Partitions } from "./partitions.js";
import { Produce } from "./produce.js";
import { Records } from "./records.js";
import { Settings } from "./settings.js";

/**
 * The view stays with the topic that it opened. It does not pass over to a later one of the same name unasked.
 * @param {{ name: string }} props
 */
export function TopicView({ name }) {
  /** @type {Loaded<{ topic: Topic, settings: Setting[] }>} */
  const result = useLoad(api("topic", { topic: name }));
  const topic = result.data?.topic;
  const opened = useRef(topic?.id);
  opened.current ??= topic?.id;

  if (topic && topic.id !== opened.current) {
    const openNew = () => {
      opened.current = topic.id;
      setQuery({ ...FIRST_PAGE, open: undefined });
    };
    return html`
      ${heading(name, null, "Topics")}
      ${callout("warn", html`This topic was deleted, and another was created with its name. ${button("Open the new topic", openNew)}`)}`;
  }
  return html`${heading(name, topic && controls(topic), "Topics")}${loaded(result, contents)}`;
}

/** @param {{ topic: Topic, settings: Setting[] }} loaded */
const contents = ({ topic, settings }) => html`
  ${facts({
    Health: topicHealth(topic),
    Partitions: number(topic.partitions),
    Replicas: topic.replicationFactor,
    Offsets: measured(topic, number(topic.offsets)),
    Size: measured(topic, bytes(topic.sizeBytes)),
    Cleanup: topic.cleanupPolicy,
  })}
  ${tabbed(["topics", topic.name], {
    Records: () => h(Records, { topic }),
    Produce: () => h(Produce, { topic }),
    Partitions: () => h(Partitions, { topic }),
    Groups: () => h(GroupList, { topic: topic.name }),
    Settings: () => h(Settings, { topic, settings }),
  })}`;

/** @param {Topic} topic */
export function topicHealth({ leaderless, unhealthy }) {
  if (leaderless > 0) return badge("bad", `${number(leaderless)} with no leader`);
  return unhealthy > 0 ? badge("warn", `${number(unhealthy)} unhealthy`) : badge("good", "healthy");
}

/**
 * Qualifies a sum over the topic's partitions, which leaves out those with no leader.
 * @param {Topic} topic
 * @param {string} sum
 */
export function measured({ leaderless, partitions }, sum) {
  if (leaderless === partitions) return note("unknown");
  return leaderless > 0 ? `at least ${sum}` : sum;
}

/** @param {Topic} topic */
function controls(topic) {
  const { name, id: topicId } = topic;
  if (topic.internal) return note("Internal: the cluster keeps its own state here.");
  const truncate = confirmation(
    `Empty ${name}?`,
    "Every record goes. The topic and its settings stay.",
    "Empty",
    async () => {
      await send("POST", `v1/topics/${segment(name)}/truncate`, {}, { topicId });
      return `Emptied ${name}.`;
    },
  );
  const remove = confirmation(
    `Delete ${name}?`,
    "Its records and the groups' offsets in it go too.",
    "Delete",
    async () => {
      await send("DELETE", `v1/topics/${segment(name)}`, undefined, { topicId });
      go(address(["topics"]));
      return `Deleted ${name}.`;
    },
  );
  return html`
    ${dialogButton("Add partitions", () => h(AddPartitions, { topic }))}
    ${dialogButton("Empty", truncate, { name: "Empty the topic", kind: "danger" })}
    ${dialogButton("Delete", remove, { name: "Delete the topic", kind: "danger" })}`;
}

/** @param {{ topic: Topic }} props */
function AddPartitions({ topic }) {
  const least = topic.partitions + 1;
  const [{ total }, bind] = useFields({ total: String(least) });
  return formDialog(`Add partitions to ${topic.name}`, {
    submit: "Add",
    body: html`
      ${input("Partitions in all", bind("total"), { type: "number", min: least, required: true })}
      ${note("Keys will go to other partitions than before, and partitions cannot be taken away.")}`,
    async action() {
      const partitions = Number(total);
      await send("POST", `v1/topics/${segment(topic.name)}/alter`, { partitions }, { topicId: topic.id });
      return `${topic.name} has ${plural(partitions, "partition")}.`;
    },
  });
}

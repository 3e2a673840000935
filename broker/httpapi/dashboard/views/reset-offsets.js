import { number, plural, withZone } from "../core/format.js";
import { segment, send } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { html } from "../core/view.js";
import { formDialog } from "../ui/dialog.js";
import { input, select, useFields } from "../ui/form.js";
import { PAGE, table } from "../ui/list.js";
import { badge, loaded, note } from "../ui/parts.js";

/** @type {[string, string][]} */
const TARGETS = [
  ["earliest", "The start"],
  ["latest", "The end"],
  ["offset", "An offset"],
  ["time", "A time"],
];

/** @type {Column<OffsetReset>[]} */
const COLUMNS = [
  { title: "Partition", cell: (r) => `${r.topic}-${r.partition}`, class: "name" },
  { title: "From", cell: (r) => (r.from < 0 ? note("none") : number(r.from)), class: "number" },
  { title: "To", cell: (r) => html`${r.clamped && badge("warn", "nearest")} ${number(r.to)}`, class: "number" },
];

/** @param {{ group: Group, topics: string[] }} props */
export function ResetOffsets({ group, topics }) {
  const [values, bind] = useFields({ target: "earliest", offset: "0", time: "10m", topic: "", partition: "" });
  const { target, topic, partition } = values;
  const to = { offset: values.offset, time: withZone(values.time) }[target] ?? target;
  const scope = topic && partition ? `${topic}:${partition}` : topic;
  /** @type {(dryRun: boolean) => Promise<{ partitions: OffsetReset[] }>} */
  const reset = async (dryRun) => send("POST", `v1/groups/${segment(group.id)}/reset`, { to, topic: scope, dryRun });

  // A refusal is asked again in each round, since it ends when the group's consumers stop.
  /** @type {Loaded<{ partitions: OffsetReset[] }>} */
  const outlook = useLoad(`${to} ${scope}`, async (_cancel, last) => last ?? reset(true));

  const count = { type: "number", min: 0 };
  return formDialog(`Reset the offsets of ${group.id}`, {
    submit: "Reset",
    kind: "wide",
    deliberate: true,
    body: html`
      <div class="fields">
        ${select("To", bind("target"), TARGETS)}
        ${target === "offset" && input("Offset", bind("offset"), { ...count, required: true })}
        ${target === "time" && input("Time, or how long ago", bind("time"), { required: true })}
      </div>
      <div class="fields">
        ${select("Topic", bind("topic"), [["", "All with an offset"], ...topics])}
        ${input("Partition", bind("partition"), { ...count, placeholder: "all", disabled: !topic })}
      </div>
      <div class="outlook" tabindex="0" role="group" aria-label="What would change">${loaded(outlook, moves)}</div>`,
    async action() {
      const { partitions } = await reset(false);
      return `Reset ${group.id} in ${plural(partitions.length, "partition")}.`;
    },
  });
}

/** @param {{ partitions: OffsetReset[] }} dryRun */
const moves = ({ partitions }) => html`
  ${table(partitions.slice(0, PAGE), (r) => `${r.topic}-${r.partition}`, COLUMNS, "No offset would change.")}
  ${partitions.length > PAGE && note(`and ${number(partitions.length - PAGE)} more`)}`;

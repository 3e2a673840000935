import { matcher } from "../core/format.js";
import { segment, send } from "../core/http.js";
import { state } from "../core/state.js";
import { h, html } from "../core/view.js";
import { confirmation, dialogButton, formDialog } from "../ui/dialog.js";
import { input, useFields } from "../ui/form.js";
import { filterBox, table, toggle, toolbar } from "../ui/list.js";
import { badge, note } from "../ui/parts.js";

/** @param {string | null} value */
const shown = (value) => (value === null ? "null" : value || "empty");

/** @type {(topic: Topic, change: object) => Promise<unknown>} */
const alter = (topic, change) => send("POST", `v1/topics/${segment(topic.name)}/alter`, change, { topicId: topic.id });

/** @param {{ topic: Topic, settings: Setting[] }} props */
export function Settings({ topic, settings }) {
  const { q, own } = state.route.query;
  const matches = matcher(q);
  const rows = settings.filter((s) => matches(s.name) && (!own || s.source === "topic"));
  /** @type {Column<Setting>[]} */
  const columns = [
    { title: "Setting", cell: (s) => s.name, class: "name" },
    { title: "Value", cell: (s) => (s.value ? html`<code>${s.value}</code>` : note(shown(s.value))) },
    { title: "Source", cell: (s) => (s.source === "topic" ? badge("info", "topic") : note(s.source)) },
    { title: "", cell: (s) => controls(topic, s), class: "buttons" },
  ];
  return html`
    ${toolbar(html`${filterBox("Filter settings")}${toggle("Only the topic's own", "own")}`)}
    ${table(rows, (s) => s.name, columns, "No setting to show.")}`;
}

/**
 * @param {Topic} topic
 * @param {Setting} setting
 */
function controls(topic, setting) {
  const { name } = setting;
  const revert = confirmation(`Revert ${name}?`, `It goes back to ${shown(setting.default)}.`, "Revert", async () => {
    await alter(topic, { deleteConfigs: [name] });
    return `${name} is back at ${shown(setting.default)}.`;
  });
  return html`
    ${dialogButton("Change", () => h(ChangeSetting, { topic, setting }), { name: `Change ${name}`, kind: "quiet" })}
    ${dialogButton("Revert", revert, { name: `Revert ${name}`, kind: "quiet", off: setting.source !== "topic" })}`;
}

/** @param {{ topic: Topic, setting: Setting }} props */
function ChangeSetting({ topic, setting }) {
  const [{ value }, bind] = useFields({ value: setting.value ?? "" });
  return formDialog(`Change ${setting.name}`, {
    submit: "Save",
    body: html`${input("Value", bind("value"))}${note(`The default is ${shown(setting.default)}.`)}`,
    async action() {
      await alter(topic, { configs: { [setting.name]: value.trim() } });
      return `${setting.name} is ${shown(value.trim())}.`;
    },
  });
}

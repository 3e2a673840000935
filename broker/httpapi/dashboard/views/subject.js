// A subject of the registry: its versions, and the differences between two of them.

import { diff } from "../core/diff.js";
import { plural } from "../core/format.js";
import { read, send } from "../core/http.js";
import { pretty } from "../core/json.js";
import { useLoad } from "../core/load.js";
import { address, go } from "../core/route.js";
import { state } from "../core/state.js";
import { h, html, useMemo } from "../core/view.js";
import { copyButton } from "../ui/buttons.js";
import { Code } from "../ui/code.js";
import { confirmation, dialogButton, formDialog } from "../ui/dialog.js";
import { select, useFields } from "../ui/form.js";
import { parameter } from "../ui/list.js";
import { facts, heading, loaded, note } from "../ui/parts.js";
import { schemaType } from "./record-data.js";
import { RegisterSchema } from "./register-schema.js";
import { subjectPath } from "./registry.js";

const LEVELS = ["NONE", ...["BACKWARD", "FORWARD", "FULL"].flatMap((level) => [level, `${level}_TRANSITIVE`])];

/** @typedef {{ versions: number[], level: string, shown: Schema, other?: Schema }} Subject */

/** @param {{ subject: string }} props */
export function SubjectView({ subject }) {
  const { version, against } = state.route.query;
  /** @type {Loaded<Subject>} */
  const result = useLoad(`${version} ${against}`, async (cancel) => {
    /** @type {(number: string) => Promise<Schema>} */
    const schema = (number) =>
      read(subjectPath("subjects", subject, `/versions/${Number(number) || "latest"}`), cancel);
    /** @type {[number[], { compatibilityLevel: string }, Schema, Schema | undefined]} */
    const [versions, config, shown, other] = await Promise.all([
      read(subjectPath("subjects", subject, "/versions"), cancel),
      read(subjectPath("config", subject, "", { defaultToGlobal: true }), cancel),
      schema(version),
      against ? schema(against) : undefined,
    ]);
    return { versions, level: config.compatibilityLevel, shown, other };
  });
  return html`${heading(subject, result.data && controls(result.data), "Schemas")}${loaded(result, contents)}`;
}

/** @param {Subject} subject */
function contents({ versions, level, shown, other }) {
  /** @type {[string, string][]} */
  const choices = versions.toReversed().map((n) => [String(n), `Version ${n}`]);
  const references = shown.references?.map(
    ({ name, subject, version }) => html`<div><a href=${address(["schemas", subject], { version })}>${name}</a></div>`,
  );
  return html`
    ${facts({
      Type: schemaType(shown.schemaType),
      Version: shown.version,
      "Schema id": shown.id,
      Versions: versions.length,
      Compatibility: level,
      References: references?.length ? references : undefined,
    })}
    <div class="row toolbar">
      ${select("Show", parameter("version"), [["", "The latest version"], ...choices])}
      ${select("Compare with", parameter("against"), [["", "Nothing"], ...choices])}
      <div class="row pager">
        ${copyButton("the schema", () => shown.schema)}
        ${dialogButton("Delete this version", deleteVersion(shown, versions.length === 1), { kind: "quiet" })}
      </div>
    </div>
    <div class="tall">${other ? h(Differences, { from: other, to: shown }) : h(Code, { text: shown.schema, label: "Schema" })}</div>`;
}

/** @param {{ from: Schema, to: Schema }} props */
function Differences({ from, to }) {
  const lines = useMemo(() => diff(pretty(from.schema), pretty(to.schema)), [from.schema, to.schema]);
  const count = (/** @type {string} */ change) => plural(lines.filter((line) => line.change === change).length, "line");
  const rows = lines.map(({ change, line }) => {
    if (change === "added") return html`<ins>${`+ ${line}`}</ins>`;
    return change === "removed" ? html`<del>${`− ${line}`}</del>` : html`<span>${`  ${line}`}</span>`;
  });
  return html`
    <div class="stack close">
      ${note(`From version ${from.version} to version ${to.version}: ${count("added")} added, ${count("removed")} removed.`)}
      <pre class="code diff">${rows}</pre>
    </div>`;
}

const SOFT = "This is a soft deletion: records that name a schema by its id can still be read.";

/** @param {Subject} subject */
function controls({ shown, level }) {
  const { subject } = shown;
  const remove = confirmation(`Delete ${subject}?`, SOFT, "Delete", async () => {
    await send("DELETE", subjectPath("subjects", subject));
    go(address(["schemas"]));
    return `Deleted ${subject}.`;
  });
  return html`
    ${dialogButton("New version", () => h(RegisterSchema, { base: shown }), { kind: "primary" })}
    ${dialogButton("Set compatibility", () => h(SetCompatibility, { subject, initial: level }))}
    ${dialogButton("Delete", remove, { name: "Delete the subject", kind: "danger" })}`;
}

/** @type {(schema: Schema, isOnly: boolean) => () => View} */
const deleteVersion = ({ subject, version }, isOnly) =>
  confirmation(`Delete version ${version} of ${subject}?`, SOFT, "Delete", async () => {
    await send("DELETE", subjectPath("subjects", subject, `/versions/${version}`));
    go(address(isOnly ? ["schemas"] : ["schemas", subject]));
    return `Deleted version ${version} of ${subject}.`;
  });

/** @param {{ subject: string, initial: string }} props */
function SetCompatibility({ subject, initial }) {
  const [{ level }, bind] = useFields({ level: initial });
  return formDialog(`Set the compatibility of ${subject}`, {
    submit: "Save",
    body: select("Level", bind("level"), LEVELS),
    async action() {
      await send("PUT", subjectPath("config", subject), { compatibility: level });
      return `The compatibility of ${subject} is ${level}.`;
    },
  });
}

import { Refusal, send } from "../core/http.js";
import { pretty } from "../core/json.js";
import { address, go } from "../core/route.js";
import { html } from "../core/view.js";
import { formDialog } from "../ui/dialog.js";
import { input, select, textarea, useFields } from "../ui/form.js";
import { schemaType } from "./record-data.js";
import { subjectPath } from "./registry.js";

/** @type {[string, string][]} */
const TYPES = ["AVRO", "PROTOBUF", "JSON"].map((type) => [type, schemaType(type)]);

/** @param {{ base?: Schema }} props with a base, the form starts from it, and adds a version to its subject */
export function RegisterSchema({ base }) {
  const [values, bind] = useFields({
    subject: base?.subject ?? "",
    type: base?.schemaType ?? "AVRO",
    schema: pretty(base?.schema ?? ""),
    references: (base?.references ?? []).map((r) => `${r.name}=${r.subject}@${r.version}`).join("\n"),
  });
  return formDialog(base ? `A new version of ${base.subject}` : "Register a schema", {
    submit: "Register",
    kind: "wide",
    deliberate: true,
    body: html`
      <div class="fields">
        ${!base && input("Subject", bind("subject"), { required: true, placeholder: "orders-value" })}
        ${select("Type", bind("type"), TYPES)}
      </div>
      ${textarea("Schema", bind("schema"), { required: true, rows: 12 })}
      ${textarea("References, one on each line", bind("references"), { rows: 1, placeholder: "NAME=SUBJECT@VERSION" })}`,
    async action() {
      const subject = base?.subject ?? values.subject.trim();
      const body = { schema: values.schema, schemaType: values.type, references: parseReferences(values.references) };
      /** @type {{ id: number }} */
      const { id } = await send("POST", subjectPath("subjects", subject, "/versions"), body).catch(explain);
      go(address(["schemas", subject]));
      return `${subject} has this schema, with the id ${id}.`;
    },
  });
}

/** @param {string} text */
function parseReferences(text) {
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  return lines.map((line) => {
    const [, name, subject, version] = line.trim().match(/^([^=]+)=(.+)@(\d+)$/) ?? [];
    if (!name) throw new Error(`A reference is written NAME=SUBJECT@VERSION, not "${line}".`);
    return { name, subject, version: Number(version) };
  });
}

/**
 * Picks the reasons out of the registry's refusal, which also repeats the whole of the earlier schema.
 * @param {unknown} error
 * @returns {never}
 */
function explain(error) {
  if (!(error instanceof Refusal) || error.status !== 409) throw error;
  const [details] = error.message.split("{oldSchema:");
  const reasons = [...details.matchAll(/description: ?['"](.*?)['"](?:, additionalInfo|\})/gs)].map(
    (match) => match[1],
  );
  if (reasons.length === 0) throw error;
  const version = details.match(/oldSchemaVersion: (\d+)/)?.[1];
  throw new Error(
    [`It is incompatible with ${version ? `version ${version}` : "an earlier version"}:`, ...reasons].join("\n"),
  );
}

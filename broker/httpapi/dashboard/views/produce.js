import { segment, send } from "../core/http.js";
import { pretty } from "../core/json.js";
import { useLoad } from "../core/load.js";
import { address } from "../core/route.js";
import { h, html, useState } from "../core/view.js";
import { button } from "../ui/buttons.js";
import { binding, Form, input, optionalNumber, select, textarea } from "../ui/form.js";
import { note } from "../ui/parts.js";
import { SUBJECTS } from "./registry.js";

const SCHEMA = "schema:";

/** @type {[string, string][]} */
const FORMATS = [
  ["text", "Text"],
  ["base64", "Bytes, as base64"],
];

/** @type {Draft} */
const BLANK = {
  key: "",
  keyFormat: "text",
  keyMessage: "",
  value: "",
  valueFormat: "text",
  valueMessage: "",
  partition: "",
  headers: [],
};

/**
 * What was typed, by topic, so that it outlasts a look at the records.
 * @type {Map<string, Draft>}
 */
const drafts = new Map();

/**
 * Stores one record, and returns the confirmation.
 * @param {Topic} topic
 * @param {object} record
 * @param {object} [encoding]
 * @param {(position: string) => void} [onStored]
 */
export async function produce(topic, record, encoding, onStored) {
  const body = { records: [record], ...encoding };
  /** @type {Produced} */
  const { records, notices = [] } = await send("POST", `v1/topics/${segment(topic.name)}/records`, body, {
    topicId: topic.id,
  });
  const [{ partition, offset }] = records;
  onStored?.(`${partition}:${offset}`);
  return [`Stored in ${topic.name}, partition ${partition}, at offset ${offset}.`, ...notices].join(" ");
}

/**
 * Fills the topic's form from a record.
 * @param {Topic} topic
 * @param {StoredRecord} record whole
 */
export function draftFrom(topic, record) {
  /** @param {Data} data */
  function stored(data) {
    if (data === null) return { value: "", format: "null" };
    return data.text ? { value: data.text, format: "text" } : { value: data.base64 ?? "", format: "base64" };
  }
  /** @param {Data} data */
  function decoded(data) {
    const { subject, version, guid, message = "" } = data?.schema ?? {};
    // A schema that a header names would be named a second time, in the payload.
    if (!data?.decoded || !subject || guid) return { ...stored(data), message: "" };
    return { value: pretty(data.decoded), format: `${SCHEMA}${subject}@${version}`, message };
  }
  const [key, value] = [decoded(record.key), decoded(record.value)];
  drafts.set(topic.name, {
    key: key.value,
    keyFormat: key.format,
    keyMessage: key.message,
    value: value.value,
    valueFormat: value.format,
    valueMessage: value.message,
    partition: String(record.partition),
    headers: record.headers.map((header, id) => ({ id, key: header.key, ...stored(header.value) })),
  });
}

/** @type {(name: string, format: string, text: string) => object} */
const field = (name, format, text) =>
  format === "base64" ? { [`${name}Base64`]: text.replace(/\s/g, "") } : { [name]: format === "null" ? null : text };

/** @type {(name: string, format: string, message: string) => object} */
const encoding = (name, format, message) =>
  format.startsWith(SCHEMA) ? { [`${name}Schema`]: format.slice(SCHEMA.length), [`${name}Message`]: message } : {};

/** @param {{ topic: Topic }} props */
export function Produce({ topic }) {
  const [draft, setDraft] = useState(drafts.get(topic.name) ?? BLANK);
  const [last, setLast] = useState("");
  /** @type {Loaded<string[]>} */
  const subjects = useLoad(SUBJECTS);

  /** @param {Partial<Draft>} change */
  function edit(change) {
    drafts.set(topic.name, { ...draft, ...change });
    setDraft({ ...draft, ...change });
  }
  /** @param {Exclude<keyof Draft, "headers">} name */
  const bind = (name) => binding(name, draft[name], (value) => edit({ [name]: value }));

  /** @type {(name: "key" | "value", title: string, nullText: string) => View} */
  function format(name, title, nullText) {
    const chosen = draft[`${name}Format`];
    const named = new Set(subjects.data);
    if (chosen.startsWith(SCHEMA)) named.add(chosen.slice(SCHEMA.length));
    /** @type {[string, string][]} */
    const schemas = [...named].map((subject) => [SCHEMA + subject, `Schema ${subject}`]);
    return html`
      <div class="stack close">
        ${select(`${title} format`, bind(`${name}Format`), [...FORMATS, ["null", nullText], ...schemas])}
        ${chosen.startsWith(SCHEMA) && input(`${title} message`, bind(`${name}Message`), { placeholder: "Protobuf only; the first" })}
      </div>`;
  }

  function action() {
    const { key, keyFormat, value, valueFormat } = draft;
    const record = {
      ...field("key", keyFormat === "text" && key === "" ? "null" : keyFormat, key),
      ...field("value", valueFormat, value),
      headers: draft.headers.map((header) => ({ key: header.key, ...field("value", header.format, header.value) })),
      partition: optionalNumber(draft.partition),
    };
    const schemas = {
      ...encoding("key", keyFormat, draft.keyMessage),
      ...encoding("value", valueFormat, draft.valueMessage),
    };
    return produce(topic, record, schemas, setLast);
  }

  const keyHint = draft.keyFormat === "text" ? "no key" : undefined;
  const valueHint = draft.valueFormat.startsWith(SCHEMA) ? "JSON, which the schema encodes" : undefined;
  const body = html`
    <div class="produce">
      ${input("Key", bind("key"), { disabled: draft.keyFormat === "null", placeholder: keyHint, class: "mono" })}
      ${format("key", "Key", "Null")}
      ${textarea("Value", bind("value"), { disabled: draft.valueFormat === "null", placeholder: valueHint, rows: 8 })}
      <div class="stack close">
        ${format("value", "Value", "Null: a tombstone")}
        ${input("Partition", bind("partition"), { type: "number", min: 0, max: topic.partitions - 1, placeholder: "chosen by the key" })}
      </div>
    </div>
    ${headerFields(draft.headers, (headers) => edit({ headers }))}
    ${note("Faults, quotas and ACLs spare this form, since they act on Kafka connections. Ctrl+Enter produces too.")}`;
  const after =
    last && html`<a href=${address(["topics", topic.name, "records"], { open: last })}>Open the record at ${last}</a>`;
  return html`<div class="card">${h(Form, { submit: "Produce", deliberate: true, action, body, after })}</div>`;
}

/**
 * @param {Draft["headers"]} headers
 * @param {(headers: Draft["headers"]) => void} set
 */
function headerFields(headers, set) {
  const rows = headers.map((header, i) => {
    const title = `Header ${i + 1}`;
    /** @param {"key" | "value" | "format"} name */
    const bind = (name) => binding(name, header[name], (value) => set(headers.with(i, { ...header, [name]: value })));
    return html`
      <div key=${header.id} class="fields">
        ${input(`${title} name`, bind("key"), { required: true })}
        ${input(`${title} value`, bind("value"), { disabled: header.format === "null" })}
        ${select(`${title} format`, bind("format"), [...FORMATS, ["null", "Null"]])}
        ${button("Remove", () => set(headers.toSpliced(i, 1)), { name: `Remove header ${i + 1}`, kind: "quiet" })}
      </div>`;
  });
  const add = () => set([...headers, { id: (headers.at(-1)?.id ?? 0) + 1, key: "", value: "", format: "text" }]);
  return html`${rows}<div class="row">${button("Add a header", add)}</div>`;
}

// One whole record, in a drawer over the list.

import { bytes } from "../core/format.js";
import { api, read } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { address, go, setQuery } from "../core/route.js";
import { h, html, useState } from "../core/view.js";
import { ActionButton, button, copyButton, download } from "../ui/buttons.js";
import { Code } from "../ui/code.js";
import { Dialog } from "../ui/dialog.js";
import { table } from "../ui/list.js";
import { badge, callout, facts, loaded, note, time } from "../ui/parts.js";
import { draftFrom, produce } from "./produce.js";
import { marks, preview, schemaType, toProduce, unseen } from "./record-data.js";

const HEX_BYTES = 4096;

/** @param {{ topic: Topic, position: string }} props the position is PARTITION:OFFSET */
export function RecordDrawer({ topic, position }) {
  const [partition, offset] = position.split(":");
  const path = api("record", { topic: topic.name, partition, offset });
  /** @type {Loaded<{ record: StoredRecord }>} */
  const result = useLoad(path, async (cancel, last) => {
    const settled = last && last.record.transaction !== "open" && !last.record.unreplicated;
    return settled ? last : read(path, cancel);
  });
  return h(Dialog, {
    title: `${topic.name}, partition ${partition}, offset ${offset}`,
    kind: "drawer",
    close: () => setQuery({ open: undefined }),
    body: loaded(result, ({ record }) => details(topic, record)),
  });
}

/**
 * @param {Topic} topic
 * @param {StoredRecord} record
 */
function details(topic, record) {
  const { offset, timestamp, headers } = record;
  const file = `${topic.name}-${record.partition}-${offset}`;
  const asJSON = () => `${JSON.stringify({ ...toProduce(record), offset, ...(timestamp >= 0 && { timestamp }) })}\n`;
  function edit() {
    draftFrom(topic, record);
    go(address(["topics", topic.name, "produce"]));
  }
  /** @type {Column<StoredRecord["headers"][number]>[]} */
  const columns = [
    { title: "Name", cell: ({ key }) => html`<code>${key}</code>`, class: "name" },
    { title: "Value", cell: ({ value }) => html`<div class="labelled">${preview(value)}</div>` },
  ];
  const headerTable = table(headers, (header) => headers.indexOf(header), columns, "");
  return html`
    <div class="row">
      ${h(ActionButton, { text: "Send again", kind: "primary", action: () => produce(topic, toProduce(record)) })}
      ${button("Edit and send", edit)}
      ${copyButton("the record", asJSON, "Copy the record")}
      ${button("Download the record", () => download(`${file}.jsonl`, new Blob([asJSON()])), { kind: "quiet" })}
    </div>
    ${facts({
      Time: timestamp < 0 ? "none" : time(timestamp, true),
      State: marks(record).some(Boolean) && marks(record),
    })}
    ${h(Part, { title: "Key", data: record.key, file })}
    ${h(Part, { title: "Value", data: record.value, file })}
    ${headers.length > 0 && html`<section class="stack close"><h3>Headers</h3>${headerTable}</section>`}`;
}

/** @param {NonNullable<Data>} data */
const contentOf = ({ text, base64 }) =>
  base64 === undefined ? new TextEncoder().encode(text) : Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));

/** @param {{ title: string, data: Data, file: string }} props */
function Part({ title, data, file }) {
  const [stored, setStored] = useState(false);
  if (!data?.size) return html`<section class="row"><h3>${title}</h3>${preview(data)}</section>`;

  const name = title.toLowerCase();
  const decoded = stored ? undefined : data.decoded;
  const binary = decoded === undefined && data.base64 !== undefined;
  const text = decoded ?? data.text ?? data.base64 ?? "";
  const problem = data.schema?.error ?? data.schema?.warning;
  return html`
    <section class="stack close">
      <div class="row">
        <h3>${title}</h3>
        ${note(bytes(data.size))}${schemaLink(data.schema)}${binary && badge("plain", "base64")}${unseen(text)}
        <div class="row pager">
          <label class="toggle">
            <input type="checkbox" aria-label="The ${name} as stored" checked=${stored} onChange=${() => setStored(!stored)} />As stored
          </label>
          ${copyButton(`the ${name}`, () => text)}
          ${button("Download", () => download(`${file}.${name}`, new Blob([contentOf(data)])), { name: `Download the ${name}`, kind: "quiet" })}
        </div>
      </div>
      ${problem && callout("warn", problem)}
      ${h(Code, { text, label: title, verbatim: stored || binary })}
      ${binary && h(Code, { text: hex(data), label: `${title} in hexadecimal`, verbatim: true })}
    </section>`;
}

/** @param {NonNullable<Data>["schema"]} schema */
function schemaLink(schema) {
  if (!schema?.type) return null;
  const { subject, version } = schema;
  const name = subject
    ? html`<a href=${address(["schemas", subject], { version })}>${subject}, version ${version}</a>`
    : note(`schema ${schema.id ?? schema.guid}`);
  return html`${badge("info", schemaType(schema.type))}${name}`;
}

/** @param {NonNullable<Data>} data binary */
function hex({ size, base64 = "" }) {
  const start = contentOf({ size, base64: base64.slice(0, 4 * HEX_BYTES) }).slice(0, HEX_BYTES);
  const pairs = [...start].map((byte, i) => byte.toString(16).padStart(2, "0") + (i % 16 === 15 ? "\n" : " "));
  return pairs.join("").trimEnd() + (size > HEX_BYTES ? `\n… and ${bytes(size - HEX_BYTES)} more` : "");
}

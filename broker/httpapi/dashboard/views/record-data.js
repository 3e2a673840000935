// Keys and values in a line. What the page says about data is always a badge, so no text can be taken for it.

import { bytes } from "../core/format.js";
import { html } from "../core/view.js";
import { badge } from "../ui/parts.js";

/** @param {Data} data */
export function preview(data) {
  if (data === null) return badge("plain", "null");
  if (data.size === 0) return badge("plain", "empty");
  const { decoded, base64, schema } = data;
  const cut = decoded === undefined ? data.cut : data.decodedCut;
  const labels = [
    decoded !== undefined && badge("info", schemaType(schema?.type)),
    schema?.error && badge("warn", "not decoded"),
    decoded === undefined && base64 !== undefined && badge("plain", "base64"),
    cut && badge("plain", bytes(data.size)),
  ];
  const text = `${decoded ?? data.text ?? base64}${cut ? "…" : ""}`;
  return html`${labels}${unseen(text)}<code>${text}</code>`;
}

/**
 * Names what makes text differ from how it looks: white space at an end, or a character that has no shape.
 * @param {string} text
 */
export function unseen(text) {
  /** @type {(end: string, character: string) => string | false} */
  const space = (end, character) =>
    /\p{White_Space}/u.test(character) && `${end} ${/[\r\n]/.test(character) ? "newline" : "space"}`;
  // Emoji and some scripts are written with the two joiners.
  const shapeless = text.match(/(?![\u200c-\u200d])[\p{Cf}\x80-\x9f]/u)?.[0].codePointAt(0);
  const names = [
    space("leading", text.slice(0, 1)),
    text.length > 1 && space("trailing", text.slice(-1)),
    shapeless && `has U+${shapeless.toString(16).toUpperCase().padStart(4, "0")}`,
  ];
  return names.filter(Boolean).map((name) => badge("plain", name));
}

/** @param {string} [type] the registry's name, which it leaves out for Avro */
export const schemaType = (type) =>
  ({ AVRO: "Avro", PROTOBUF: "Protobuf", JSON: "JSON Schema" })[type || "AVRO"] ?? String(type);

/** @param {StoredRecord} record */
export const marks = ({ transaction, unreplicated }) => [
  transaction === "committed" && badge("good", "committed"),
  transaction === "aborted" && badge("bad", "aborted"),
  transaction === "open" && badge("warn", "open transaction"),
  unreplicated && badge("warn", "above the high watermark"),
];

/**
 * Gives data the fields that Produce takes, such as key or keyBase64.
 * @param {string} name
 * @param {Data} data whole
 */
const field = (name, data) =>
  data?.base64 === undefined ? { [name]: data?.text ?? null } : { [`${name}Base64`]: data.base64 };

/**
 * A record as kafsim produce reads it.
 * @param {StoredRecord} record whole
 */
export const toProduce = ({ key, value, headers, partition }) => ({
  ...field("key", key),
  ...field("value", value),
  headers: headers.map((header) => ({ key: header.key, ...field("value", header.value) })),
  partition,
});

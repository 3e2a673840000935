import { call, changed, filled, onSubmit } from "./api.js";
import { clock, find, offer, part, row, showAll } from "./dom.js";

const PAGE = 20;
const MAX_TEXT = 2000;

const browse = find("#browse-form", HTMLFormElement);
browse.addEventListener("input", changed);
onSubmit(browse, async () => {});

onSubmit(find("#produce-form", HTMLFormElement), async ({ key, value = "" }) => {
  const { topic } = filled(browse);
  if (!topic) throw new Error("There is no topic to produce to.");
  /** @type {{ records: { partition: number }[] }} */
  const stored = await call(`topics/${topic}/records`, "POST", { records: [{ key, value }] });
  // The key chose the partition, so the browser goes where the record went.
  find("#browse-form [name=partition]", HTMLInputElement).value = String(stored.records[0].partition);
  find("#browse-form [name=offset]", HTMLInputElement).value = "";
});

/** @param {Topic[]} topics */
export async function showRecords(topics) {
  const names = topics.toSorted((a, b) => Number(a.internal) - Number(b.internal)).map((t) => t.name);
  offer(find("#browse-form select", HTMLSelectElement), names);
  const { topic, partition = "0", offset = String(-PAGE) } = filled(browse);
  /** @type {StoredRecord[]} */
  let records = [];
  let note = "There is no topic.";
  if (topic) {
    try {
      /** @type {{ records: StoredRecord[], leaderless?: number[] }} */
      const page = await call(
        `topics/${topic}/records?${new URLSearchParams({ partition, offset, limit: String(PAGE) })}`,
      );
      records = page.records;
      note = page.leaderless ? "This partition has no leader." : records.length === 0 ? "No records here." : "";
    } catch (error) {
      note = error instanceof Error ? error.message : "";
    }
  }
  part("records-note").textContent = note;
  showAll(part("records"), records, (r) => {
    const headers = (r.headers ?? []).map((h) => `${h.key}=${asText(h.value, h.valueBase64)}`);
    return row(
      String(r.offset),
      r.timestamp ? clock(r.timestamp) : "",
      asText(r.key, r.keyBase64),
      asText(r.value, r.valueBase64),
      headers.join("\n"),
    );
  });
}

/**
 * @param {string | null | undefined} text
 * @param {string | undefined} base64
 */
function asText(text, base64) {
  const whole = base64 ? `base64: ${base64}` : (text ?? "null");
  return whole.length > MAX_TEXT ? `${whole.slice(0, MAX_TEXT)}… (${whole.length} characters)` : whole;
}

import { dateTime, number, plural } from "../core/format.js";
import { api, send } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { h, html } from "../core/view.js";
import { ActionButton } from "../ui/buttons.js";
import { badge, empty, groupLink, heading, loaded, note, time, topicLink } from "../ui/parts.js";

const SCAN_TIMEOUT_MS = 120_000;

/** @type {Record<string, Tone>} */
const TONES = { error: "bad", warning: "warn", notice: "info" };

export function Findings() {
  /** @type {Loaded<Audit>} */
  const audit = useLoad(api("findings"));
  async function scan() {
    /** @type {Audit} */
    const { total } = await send("POST", api("scan"), undefined, { timeoutMs: SCAN_TIMEOUT_MS });
    return `Scanned every record. The audit has ${plural(total, "finding")}.`;
  }
  return html`
    ${heading("Findings", h(ActionButton, { text: "Scan keys", kind: "primary", action: scan }))}
    ${note("Mistakes that clients have made since the start or the last reset. A scan reads every record, so it runs only when you ask.")}
    ${loaded(audit, (data) => html`<div class="card">${findingList(data, data.findings.length)}</div>`)}`;
}

/**
 * @param {Audit} audit
 * @param {number} most
 */
export function findingList({ findings, total, scan }, most) {
  const shown = findings.slice(0, most);
  let scanned = "Keys not scanned: moved keys, lost writes and records with no schema may have gone unseen.";
  if (scan) scanned = `Keys scanned at ${dateTime(scan.time)}.${scan.stale ? " Records have changed since." : ""}`;
  return html`
    ${total === 0 ? empty("No mistake found so far.") : html`<ul class="findings">${shown.map(finding)}</ul>`}
    <p id="scan" class="note">${total > shown.length && `${number(total - shown.length)} more are not shown. `}${scanned}</p>`;
}

/** @param {Finding} f */
const finding = (f) => html`
  <li>
    <div class="row">
      ${badge(TONES[f.severity], f.severity)}
      <strong>${f.rule}</strong>
      ${f.count > 1 && note(`${number(f.count)} times`)}
      ${f.topic && topicLink(f.topic)}
      ${f.group && groupLink(f.group)}
      ${time(f.time)}
    </div>
    <p>${f.message}</p>
    <p class="note">Fix: ${f.fix}</p>
  </li>`;

import { attempt, call } from "./api.js";
import { el, part, showAll } from "./dom.js";

const MAX_FINDINGS = 50;
const KEY_RULE = "key-moved";

/**
 * The last scan's findings. A scan reads every record, so it runs only on request.
 * @type {Finding[] | undefined}
 */
let scanned;

part("scan-keys").addEventListener("click", () =>
  attempt(async () => {
    /** @type {{ findings: Finding[] }} */
    const audit = await call("audit");
    scanned = audit.findings.filter((f) => f.rule === KEY_RULE);
  }),
);

document.addEventListener("cluster-reset", () => {
  scanned = undefined;
});

export async function showFindings() {
  /** @type {{ findings: Finding[] }} */
  const audit = await call(`audit?ignore=${KEY_RULE}&ignore=write-never-stored`);
  const findings = [...audit.findings, ...(scanned ?? [])];
  showAll(part("findings"), findings.slice(0, MAX_FINDINGS), (f) =>
    el(
      "li",
      {},
      el("strong", { class: f.severity }, `${f.severity}: ${f.rule}${f.count > 1 ? ` ×${f.count}` : ""}`),
      el("p", {}, f.message),
      el("p", { class: "note" }, `Fix: ${f.fix}`),
    ),
  );
  const notes = [
    findings.length === 0 && "The clients have made no mistake.",
    findings.length > MAX_FINDINGS && `kafsim audit lists ${findings.length - MAX_FINDINGS} more.`,
    scanned?.length === 0 && "No key had moved at the last scan.",
  ];
  part("findings-note").textContent = notes.filter(Boolean).join(" ");
}

import { bytes } from "../core/format.js";
import { send, serverURL } from "../core/http.js";
import { h, html, useState } from "../core/view.js";
import { ActionButton, download } from "../ui/buttons.js";
import { confirmation, dialogButton } from "../ui/dialog.js";
import { card, heading } from "../ui/parts.js";

const TIMEOUT = { timeoutMs: 300_000 };

export function Snapshots() {
  const [file, setFile] = useState(/** @type {File | undefined} */ (undefined));
  /** @param {{ currentTarget: HTMLInputElement }} event */
  const choose = (event) => setFile(event.currentTarget.files?.[0]);

  async function save() {
    download("snapshot.kafsim", serverURL("v1/snapshot")); // the browser streams it to the disk
    return "The browser is saving snapshot.kafsim.";
  }
  const replaced = `Its ${bytes(file?.size ?? 0)} replace all that the cluster holds now, and clients are disconnected.`;
  const load = confirmation(`Load ${file?.name}?`, replaced, "Load", async () => {
    await send("PUT", "v1/snapshot", file, TIMEOUT);
    return `Loaded ${file?.name}.`;
  });
  const reset = confirmation(
    "Reset the cluster?",
    "All that has happened since the start is lost.",
    "Reset",
    async () => {
      await send("POST", "v1/reset", undefined, TIMEOUT);
      return "The cluster is as it was at the start.";
    },
  );

  /** @type {(title: string, text: View, controls: View) => View} */
  const task = (title, text, controls) =>
    card(title, html`<p class="note">${text}</p><div class="row">${controls}</div>`);
  return html`
    ${heading("Snapshots")}
    ${task(
      "Save",
      html`One file holds the brokers, topics, records, groups, transactions and schemas of this instant. Start from it with <code>kafsim --snapshot FILE</code>.`,
      h(ActionButton, { text: "Save a snapshot", kind: "primary", action: save }),
    )}
    ${task(
      "Load",
      "A snapshot replaces the cluster's state, whole or not at all.",
      html`<input type="file" aria-label="Snapshot file" onChange=${choose} />${dialogButton("Load the snapshot", load, { off: !file })}`,
    )}
    ${task(
      "Reset",
      "The cluster returns to its state at the start, on the same ports.",
      dialogButton("Reset the cluster", reset, { kind: "danger" }),
    )}`;
}

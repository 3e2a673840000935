// A button keeps its meaning for as long as it exists. One that does not apply stays in its place, and keeps the focus.

import { notify, useAction } from "../core/action.js";
import { html } from "../core/view.js";

/**
 * @typedef {object} Look
 * @property {string} [name] for screen readers, where the text alone does not say what it acts on
 * @property {"primary" | "danger" | "quiet"} [kind]
 * @property {boolean} [off]
 * @property {boolean} [busy]
 * @property {boolean} [repeatable] takes quick clicks one by one
 */

/**
 * A button that changes only the page.
 * @param {string} text
 * @param {() => unknown} onClick
 * @param {Look} look
 */
export const button = (text, onClick, { name, kind, off, busy, repeatable } = {}) => html`
  <button type="button" class=${kind} aria-label=${name} aria-disabled=${Boolean(off)} aria-busy=${busy}
    data-repeatable=${repeatable} onClick=${() => off || onClick()}>${text}</button>`;

/**
 * A button that changes the cluster.
 * @param {Look & { text: string, action: Action }} props
 */
export function ActionButton({ text, action, ...look }) {
  const { run, busy, blocked } = useAction();
  return button(text, () => run(action), { ...look, busy, off: look.off || blocked });
}

/**
 * @param {string} what such as "the value"
 * @param {() => string} content
 */
export function copyButton(what, content, text = "Copy") {
  async function copy() {
    try {
      await navigator.clipboard.writeText(content());
      notify(`Copied ${what}.`);
    } catch {
      notify("The browser does not let this page copy. Select the text and copy it.", true);
    }
  }
  return button(text, copy, { name: `Copy ${what}`, kind: "quiet" });
}

/**
 * Has the browser save a file.
 * @param {string} name
 * @param {Blob | string} content or its URL
 */
export function download(name, content) {
  const href = content instanceof Blob ? URL.createObjectURL(content) : content;
  Object.assign(document.createElement("a"), { href, download: name }).click();
  if (content instanceof Blob) URL.revokeObjectURL(href);
}

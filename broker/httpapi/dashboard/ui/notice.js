import { state, update } from "../core/state.js";
import { html, useLayoutEffect } from "../core/view.js";
import { button } from "./buttons.js";

const CONFIRMATION_MS = 6000;
const FAILURE_MS = 15_000;
const LONGEST_MESSAGE = 300;

const dismiss = () => update({ notice: undefined });

/** What came of the last action. It goes by itself, at the next action, or with the view. */
export function Notice() {
  const { notice } = state;
  useLayoutEffect(() => {
    if (!notice) return;
    const timer = setTimeout(dismiss, notice.failed ? FAILURE_MS : CONFIRMATION_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return html`
    <div class="notices" role="status">
      ${notice && message(notice.failed ? "notice bad" : "notice good", notice.text, dismiss)}
    </div>`;
}

/**
 * A message that can be closed. A long one is folded.
 * @param {string} kind
 * @param {string} text
 * @param {() => void} close
 */
export function message(kind, text, close) {
  const folded = text.length > LONGEST_MESSAGE;
  return html`
    <div class="message ${kind}">
      <div>
        <p>${folded ? `${text.slice(0, LONGEST_MESSAGE)}…` : text}</p>
        ${folded && html`<details><summary>The whole message</summary><p tabindex="0">${text}</p></details>`}
      </div>
      ${button("×", close, { name: "Close the message", kind: "quiet" })}
    </div>`;
}

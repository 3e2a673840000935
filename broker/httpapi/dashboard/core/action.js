// The one way to act. An action runs once for each gesture, never while the server is silent, and says what came of it.

import { asError } from "./http.js";
import { refresh } from "./load.js";
import { state, update } from "./state.js";
import { useRef, useState } from "./view.js";

/** A second press of a key within this time is taken for a slip. A control stays busy so long after its action. */
export const DOUBLE_PRESS_MS = 400;

/**
 * Drops the second click of a double click, and the repeats of a held Enter. By then the first has
 * often put another control in that place. A control with data-repeatable takes them.
 */
export function ignoreRepeats() {
  /** @param {Event} event */
  function drop(event) {
    const control = event.target instanceof Element && event.target.closest("button, a, input");
    if (!control || control.matches("[data-repeatable]")) return;
    if (event.type === "click" && control.matches("input")) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", (event) => event.detail > 1 && drop(event), true);
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && drop(event), true);
}

/**
 * @param {string} text
 * @param {boolean} failed
 */
export const notify = (text, failed = false) => update({ notice: { text, failed } });

/** @param {(error: Error) => void} onFailure */
export function useAction(onFailure = (error) => notify(error.message, true)) {
  const running = useRef(false);
  const [busy, setBusy] = useState(false);

  /** @param {Action} action */
  async function run(action) {
    if (running.current || state.trouble) return;
    running.current = true;
    setBusy(true);
    update({ notice: undefined });
    try {
      notify(await action());
    } catch (thrown) {
      onFailure(asError(thrown));
    }
    await Promise.all([refresh(), new Promise((resolve) => setTimeout(resolve, DOUBLE_PRESS_MS))]);
    running.current = false;
    setBusy(false);
  }

  return { run, busy, blocked: busy || Boolean(state.trouble) };
}

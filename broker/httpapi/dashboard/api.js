import { el, part } from "./dom.js";

/**
 * @template T
 * @param {string} path below /v1
 * @param {string} method
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function call(path, method = "GET", body = undefined) {
  // The origin leaves out a token that was typed into the address, which fetch refuses.
  const url = new URL(`v1/${path}`, location.origin + location.pathname);
  const response = await fetch(url, {
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/**
 * Shows a notice, or with "" hides it.
 * @param {"trouble" | "refusal"} id
 * @param {string} text
 */
export function notify(id, text) {
  const notice = part(id);
  notice.hidden = text === "";
  if (notice.textContent !== text) notice.textContent = text;
}

/** Asks for the page to be brought up to date now. */
export const changed = () => document.dispatchEvent(new Event("changed"));

/**
 * Does what the user asked for, and shows a refusal.
 * @param {() => Promise<unknown>} action
 */
export async function attempt(action) {
  try {
    await action();
    notify("refusal", "");
  } catch (error) {
    notify("refusal", error instanceof Error ? error.message : String(error));
  }
  changed();
}

/**
 * @param {string} text
 * @param {string} label for screen readers
 * @param {string} focus the name by which it keeps the focus when drawn again
 * @param {() => Promise<unknown>} action
 */
export function button(text, label, focus, action) {
  const element = el("button", { type: "button", "aria-label": label, "data-focus": focus }, text);
  element.addEventListener("click", () => attempt(action));
  return element;
}

/**
 * Returns a form's fields that are filled in.
 * @param {HTMLFormElement} form
 */
export const filled = (form) =>
  Object.fromEntries([...new FormData(form)].flatMap(([name, value]) => (value === "" ? [] : [[name, String(value)]])));

/**
 * @param {HTMLFormElement} form
 * @param {(fields: Record<string, string>) => Promise<unknown>} action
 */
export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(() => action(filled(form)));
  });
}

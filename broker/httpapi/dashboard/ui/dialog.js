import { state, update } from "../core/state.js";
import { h, html, useLayoutEffect, useRef } from "../core/view.js";
import { button } from "./buttons.js";
import { Form } from "./form.js";
import { Notice } from "./notice.js";
import { callout } from "./parts.js";

const closeDialog = () => update({ dialog: undefined });

/**
 * A button that opens a dialog. The dialog keeps what it was opened for, whatever the page loads meanwhile.
 * @param {string} text
 * @param {() => View} dialog
 * @param {import("./buttons.js").Look} look
 */
export const dialogButton = (text, dialog, look = {}) =>
  button(text, () => update({ dialog, notice: undefined }), { ...look, off: look.off || Boolean(state.trouble) });

/** @param {{ title: string, body: View, close: () => void, kind?: "wide" | "drawer" }} props */
export function Dialog({ title, body, close, kind }) {
  const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    /** @type {HTMLElement | null | undefined} */
    const field = dialog?.querySelector("form :is(input, select, textarea, button)");
    field?.focus();
    return () => dialog?.close(); // which gives the focus back
  }, []);

  /** @param {Event} event */
  function onCancel(event) {
    event.preventDefault();
    close();
  }

  return html`
    <dialog ref=${element} class=${kind} aria-label=${title} onCancel=${onCancel}>
      <div class="card-head"><h2>${title}</h2>${button("×", close, { name: "Close", kind: "quiet" })}</div>
      <div class="stack">${state.trouble && callout("bad", state.trouble)}${body}</div>
      ${h(Notice, {})}
    </dialog>`;
}

/**
 * A dialog with a form, which closes once the action is done. With no fields, the focus starts on Cancel.
 * @param {string} title
 * @param {import("./form.js").FormProps & { kind?: "wide" }} form
 */
export function formDialog(title, { action, kind, ...form }) {
  const { dialog } = state;
  async function actAndClose() {
    const confirmation = await action();
    if (state.dialog === dialog) closeDialog();
    return confirmation;
  }
  const body = h(Form, { ...form, action: actAndClose, before: button("Cancel", closeDialog) });
  return h(Dialog, { title, body, kind, close: closeDialog });
}

/**
 * Asks before an action that cannot be undone.
 * @param {string} question
 * @param {string} consequence
 * @param {string} submit
 * @param {Action} action
 */
export const confirmation = (question, consequence, submit, action) => () =>
  formDialog(question, { submit, action, danger: true, body: html`<p>${consequence}</p>` });

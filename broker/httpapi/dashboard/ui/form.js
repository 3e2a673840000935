import { DOUBLE_PRESS_MS, useAction } from "../core/action.js";
import { html, useLayoutEffect, useRef, useState } from "../core/view.js";
import { message } from "./notice.js";

/**
 * @typedef {object} FormProps
 * @property {string} submit the button's text
 * @property {Action} action
 * @property {View} body
 * @property {View} [before] what stands before the button
 * @property {View} [after] what stands after it
 * @property {boolean} [danger]
 * @property {boolean} [off]
 * @property {boolean} [deliberate] Enter in a field does not submit; the button and Ctrl+Enter do
 */

/**
 * A form that runs an action. A refusal stands below it until the next edit.
 * @param {FormProps} props
 */
export function Form({ submit, action, body, before, after, danger, off, deliberate }) {
  const [refusal, setRefusal] = useState("");
  const { run, busy, blocked } = useAction((error) => setRefusal(error.message));
  const alert = useRef(/** @type {HTMLElement | null} */ (null));
  const shownAt = useRef(performance.now()).current;
  const clear = () => setRefusal("");
  useLayoutEffect(() => {
    if (refusal) alert.current?.scrollIntoView({ block: "nearest" });
  }, [refusal]);

  /** @param {SubmitEvent} event */
  function onSubmit(event) {
    event.preventDefault();
    if (off || blocked) return;
    clear();
    run(action);
  }

  /** @param {KeyboardEvent & { currentTarget: HTMLFormElement }} event */
  function onKeyDown(event) {
    if (event.key !== "Enter") return;
    const chord = event.ctrlKey || event.metaKey;
    const inField = event.target instanceof Element && event.target.matches("input, select");
    const repeatsTheOpening = event.timeStamp - shownAt < DOUBLE_PRESS_MS;
    if (chord || (inField && (deliberate || repeatsTheOpening))) event.preventDefault();
    if (chord && !event.repeat) event.currentTarget.requestSubmit();
  }

  return html`
    <form class="stack" autocomplete="off" onSubmit=${onSubmit} onKeyDown=${onKeyDown} onInput=${clear}>
      ${body}
      <div class="row form-buttons">
        ${before}
        <button class=${danger ? "primary danger" : "primary"} aria-disabled=${Boolean(off || blocked)} aria-busy=${busy}>${submit}</button>
        ${after}
      </div>
      <div role="alert" ref=${alert}>${refusal && message("refusal bad", refusal, clear)}</div>
    </form>`;
}

/**
 * @param {string} name
 * @param {string} value
 * @param {(value: string) => void} set
 * @returns {Binding}
 */
export const binding = (name, value, set) => ({ name, value, onInput: (event) => set(event.currentTarget.value) });

/**
 * Holds a form's values, and returns them with the function that ties a control to one.
 * @template {Record<string, string>} Values
 * @param {Values} initial
 * @returns {[Values, (name: keyof Values & string) => Binding]}
 */
export function useFields(initial) {
  const [values, setValues] = useState(initial);
  return [values, (name) => binding(name, values[name], (value) => setValues((last) => ({ ...last, [name]: value })))];
}

/**
 * @param {string} label
 * @param {View} control
 */
const labelled = (label, control) => html`<label class="field"><span>${label}</span>${control}</label>`;

/**
 * @param {string} label
 * @param {Binding} bound
 * @param {Record<string, unknown>} attributes
 */
export const input = (label, bound, attributes = {}) =>
  labelled(label, html`<input aria-label=${label} spellcheck=${false} ...${bound} ...${attributes} />`);

/**
 * @param {string} label
 * @param {Binding} bound
 * @param {Record<string, unknown>} attributes
 */
export const textarea = (label, bound, attributes = {}) =>
  labelled(label, html`<textarea aria-label=${label} spellcheck=${false} ...${bound} ...${attributes} />`);

/**
 * A choice that keeps its value when the options change: one that is no longer offered stays, and is never replaced.
 * @param {string} label
 * @param {Binding} bound
 * @param {(string | [string, string])[]} options each a value, or a value and its text
 */
export function select(label, bound, options) {
  const texts = new Map(options.map((option) => (typeof option === "string" ? [option, option] : option)));
  if (!texts.has(bound.value)) texts.set(bound.value, bound.value);
  return labelled(
    label,
    html`
      <select aria-label=${label} ...${bound}>
        ${[...texts].map(([value, text]) => html`<option key=${value} value=${value}>${text}</option>`)}
      </select>`,
  );
}

/**
 * @param {string} id
 * @param {string[]} values
 */
export const suggestions = (id, values) =>
  html`<datalist id=${id}>${values.map((value) => html`<option key=${value} value=${value} />`)}</datalist>`;

/** @param {string} text a field that may be empty */
export const optionalNumber = (text) => (text === "" ? undefined : Number(text));

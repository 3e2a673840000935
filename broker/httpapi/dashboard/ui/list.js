// Tables, and the filters and pages of a list, which live in the address.

import { number } from "../core/format.js";
import { setQuery } from "../core/route.js";
import { state } from "../core/state.js";
import { html } from "../core/view.js";
import { button } from "./buttons.js";
import { binding } from "./form.js";
import { empty } from "./parts.js";

export const PAGE = 50;

/** A changed filter starts again from the first page. */
export const FIRST_PAGE = { offset: undefined, before: undefined, after: undefined, oldest: undefined };

/**
 * On a narrow screen each row becomes a block, whose cells carry their titles.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string | number} keyOf
 * @param {(Column<Row> | false)[]} wanted
 * @param {string} nothing what to say if there are no rows
 */
export function table(rows, keyOf, wanted, nothing) {
  if (rows.length === 0) return html`<div class="table">${empty(nothing)}</div>`;
  const columns = wanted.filter((column) => column !== false);
  const cells = (/** @type {Row} */ row) =>
    columns.map((column) => html`<td class=${column.class} data-title=${column.title}>${column.cell(row)}</td>`);
  return html`
    <div class="table">
      <table>
        <thead><tr>${columns.map((column) => html`<th class=${column.class}>${column.title}</th>`)}</tr></thead>
        <tbody>${rows.map((row) => html`<tr key=${keyOf(row)}>${cells(row)}</tr>`)}</tbody>
      </table>
    </div>`;
}

/**
 * Ties a control to a parameter of the address.
 * @param {string} name
 */
export const parameter = (name) =>
  binding(name, state.route.query[name] ?? "", (value) => setQuery({ ...FIRST_PAGE, [name]: value }));

/** @param {string} label */
export const filterBox = (label) =>
  html`<input type="search" class="filter" aria-label=${label} placeholder=${label} spellcheck=${false} ...${parameter("q")} />`;

/**
 * @param {string} label
 * @param {string} name the parameter
 */
export function toggle(label, name) {
  const checked = Boolean(state.route.query[name]);
  return html`
    <label class="toggle">
      <input type="checkbox" checked=${checked} onChange=${() => setQuery({ ...FIRST_PAGE, [name]: !checked })} />${label}
    </label>`;
}

/**
 * The parameters that ask the server for the present page of a list.
 * @param {string[]} toggles
 * @returns {Query}
 */
export function listQuery(toggles = [], limit = PAGE) {
  const { query } = state.route;
  const switches = Object.fromEntries(toggles.map((name) => [name, Boolean(query[name])]));
  return { q: query.q, offset: pageOffset() || undefined, limit, ...switches };
}

const pageOffset = () => Math.max(Number.parseInt(state.route.query.offset, 10) || 0, 0);

/**
 * The present page of a list that the page holds whole.
 * @template Row
 * @param {Row[]} all
 */
export function pageOf(all) {
  const offset = Math.min(pageOffset(), Math.max(Math.ceil(all.length / PAGE) - 1, 0) * PAGE);
  return { total: all.length, offset, rows: all.slice(offset, offset + PAGE) };
}

/** @param {Paged} page */
export function pager({ total, offset }, limit = PAGE) {
  if (total <= limit && offset === 0) return null;
  /** @type {(text: string, to: number, off: boolean) => View} */
  const step = (text, to, off) =>
    button(text, () => setQuery({ offset: Math.max(to, 0) || undefined }), { off, repeatable: true });
  return html`
    <div class="row pager">
      <span class="note">${number(offset + 1)}–${number(Math.min(offset + limit, total))} of ${number(total)}</span>
      ${step("Previous", offset - limit, offset === 0)}
      ${step("Next", offset + limit, offset + limit >= total)}
    </div>`;
}

/**
 * The line above a list. Its pager stands here, where rows of any height cannot move it.
 * @param {View} filters
 * @param {Paged} [page]
 */
export const toolbar = (filters, page, limit = PAGE) =>
  html`<div class="row toolbar">${filters}${page && pager(page, limit)}</div>`;

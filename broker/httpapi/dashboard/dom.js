// Everything on the page is built here, from elements and text nodes and never from markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node | string)} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 */
export function find(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page lacks ${selector}`);
  return element;
}

/** @param {string} id */
export const part = (id) => find(`#${id}`, HTMLElement);

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Makes parent's children show items. Only those that changed are drawn again, and
 * keyboard focus stays on the control with the same data-focus.
 * @template T
 * @param {Element} parent
 * @param {T[]} items
 * @param {(item: T) => Element} draw
 */
export function showAll(parent, items, draw) {
  const focused = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-focus");
  const unused = new Map([...parent.children].map((child) => [drawnFrom.get(child), child]));
  const wanted = items.map((item) => {
    const source = JSON.stringify(item);
    const element = unused.get(source) ?? draw(item);
    unused.delete(source);
    drawnFrom.set(element, source);
    return element;
  });
  const keep = new Set(wanted);
  for (const child of [...parent.children]) if (!keep.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const element of wanted) {
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  }
  const control = focused && parent.querySelector(`[data-focus="${focused}"]`);
  if (control instanceof HTMLElement) control.focus({ preventScroll: true });
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[]} names
 */
export function offer(select, names) {
  showAll(select, names, (name) => el("option", { value: name }, name));
}

/**
 * A stretch of a track, between two fractions of its width.
 * @param {string} kind
 * @param {number} from
 * @param {number} [to] left out for a line
 */
export function bar(kind, from, to) {
  const element = el("i", { class: kind });
  element.style.left = `${100 * from}%`;
  if (to !== undefined) element.style.width = `${100 * Math.max(to - from, 0)}%`;
  return element;
}

/** @param {...(Node | string)} cells */
export const row = (...cells) => el("tr", {}, ...cells.map((cell) => el("td", {}, cell)));

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @param {string | number} time */
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

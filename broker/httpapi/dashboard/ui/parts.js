// The pieces that views are laid out with. None has a state of its own.

import { dateTime } from "../core/format.js";
import { address } from "../core/route.js";
import { state } from "../core/state.js";
import { html } from "../core/view.js";

/**
 * @param {View} title
 * @param {View} [actions]
 * @param {string} [parent] the section that lists this item
 */
export const heading = (title, actions, parent) => html`
  <div class="heading">
    <h1>${parent && html`<a href=${address([parent.toLowerCase()])}>${parent}</a><span class="slash">/</span>`}${title}</h1>
    <div class="row">${actions}</div>
  </div>`;

/**
 * @param {string} title
 * @param {View} body
 * @param {View} [actions]
 */
export const card = (title, body, actions) => html`
  <section class="card">
    <div class="card-head"><h2>${title}</h2><div class="row">${actions}</div></div>
    ${body}
  </section>`;

/**
 * @param {Tone} tone
 * @param {View} text
 */
export const badge = (tone, text) => html`<span class="badge ${tone}">${text}</span>`;

/**
 * @param {Tone} tone
 * @param {View} text
 */
export const callout = (tone, text) => html`<div class="callout ${tone}">${text}</div>`;

/** @param {View} text */
export const empty = (text) => html`<p class="empty">${text}</p>`;

/** @param {View} text */
export const note = (text) => html`<span class="note">${text}</span>`;

/** @param {string | number} when */
export const time = (when, withMilliseconds = false) => html`<time>${dateTime(when, withMilliseconds)}</time>`;

/** @param {string} name */
export const topicLink = (name) => html`<a href=${address(["topics", name])}>${name}</a>`;

/** @param {string} id */
export const groupLink = (id) => html`<a href=${address(["groups", id])}>${id || "(empty id)"}</a>`;

/** @param {Record<string, View>} named those that are false or undefined are left out */
export const facts = (named) => html`
  <dl class="facts">
    ${Object.entries(named)
      .filter(([, value]) => value !== undefined && value !== false)
      .map(([name, value]) => html`<div key=${name}><dt>${name}</dt><dd>${value}</dd></div>`)}
  </dl>`;

/**
 * @param {string} label
 * @param {{ title: string, href: string, current: boolean }[]} links
 */
export const tabs = (label, links) => html`
  <nav class="tabs" aria-label=${label}>
    ${links.map(({ title, href, current }) => html`<a key=${title} href=${href} aria-current=${current ? "page" : undefined}>${title}</a>`)}
  </nav>`;

/**
 * Tabs whose choice is the part of the address after base. The first is the default.
 * @param {string[]} base
 * @param {Record<string, () => View>} views by title
 */
export function tabbed(base, views) {
  const titles = Object.keys(views);
  const chosen = titles.find((title) => title.toLowerCase() === state.route.path[base.length]) ?? titles[0];
  const links = titles.map((title) => ({
    title,
    href: address([...base, title.toLowerCase()]),
    current: title === chosen,
  }));
  return html`${tabs("Parts of this view", links)}<div key=${chosen} class="stack">${views[chosen]()}</div>`;
}

/**
 * Shows loaded data, or why there is none. Data that is out of date is grey, and says so.
 * @template T
 * @param {Loaded<T>} result
 * @param {(data: T) => View} show
 */
export function loaded({ data, error, pending }, show) {
  if (data === undefined) return error ? callout("bad", error.message) : empty("Loading…");
  return html`
    <div class=${error ? "stack stale" : "stack"} aria-busy=${pending}>
      ${error && !state.trouble && callout("plain", `This is out of date: ${error.message}`)}
      ${show(data)}
    </div>`;
}

/**
 * A stretch of a track, between two fractions of its width.
 * @param {string} kind
 * @param {number} from
 * @param {number} [to] left out for a line
 */
export function bar(kind, from, to) {
  const width = to === undefined ? undefined : `${100 * Math.max(to - from, 0)}%`;
  return html`<i class=${kind} style=${{ left: `${100 * from}%`, width }} />`;
}

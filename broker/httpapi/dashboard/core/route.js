// The address holds the view and its filters, as in #/topics/orders/records?key=7.

import { state, update } from "./state.js";

/** @param {Query} query */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== false && value !== "");
  return given.length === 0 ? "" : `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/**
 * @param {string[]} path
 * @param {Query} query
 */
export const address = (path, query = {}) => `#/${path.map(encodeURIComponent).join("/")}${queryString(query)}`;

/**
 * The present address, with some parameters changed.
 * @param {Query} change
 */
export const here = (change) => address(state.route.path, { ...state.route.query, ...change });

/** @param {string} to an address */
export function go(to) {
  history.pushState(null, "", to);
  readAddress();
}

/**
 * Changes parameters without adding to the browser's history.
 * @param {Query} change
 */
export function setQuery(change) {
  history.replaceState(null, "", here(change));
  readAddress();
}

export function followAddress() {
  addEventListener("hashchange", readAddress);
  readAddress();
}

function readAddress() {
  const [, pathText, queryText] = location.hash.match(/^#\/?([^?]*)\??(.*)$/) ?? [];
  const path = (pathText || "overview").split("/").map(decode);
  if (path.join("/") !== state.route.path.join("/")) update({ notice: undefined, dialog: undefined });
  update({ route: { path, query: Object.fromEntries(new URLSearchParams(queryText)) } });
}

/** @param {string} part */
function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // typed by hand, with a bare %
  }
}

import { changed } from "./api.js";
import { clock, el, find, part, showAll } from "./dom.js";

const MAX_EVENTS = 200;

const details = find("#all-events", HTMLInputElement);
details.addEventListener("change", changed);

/**
 * Kept apart, so that a flood of details does not push the main events out.
 * @type {{ main: ClusterEvent[], all: ClusterEvent[] }}
 */
const recent = { main: [], all: [] };

/** @type {EventSource | undefined} */
let source;

/** Follows the cluster's events from the oldest that it keeps. */
export function followEvents() {
  if (source) return;
  forget();
  source = new EventSource(new URL("v1/events", location.origin + location.pathname));
  source.addEventListener("message", (message) => {
    /** @type {ClusterEvent} */
    const event = JSON.parse(message.data);
    if (event.kind === "reset") forget();
    for (const list of event.level === "debug" ? [recent.all] : [recent.all, recent.main]) {
      if (list.push(event) > MAX_EVENTS) list.shift();
    }
    changed();
  });
  source.addEventListener("error", stopEvents); // another cluster may answer next, with other numbers
}

export function stopEvents() {
  source?.close();
  source = undefined;
}

function forget() {
  recent.main = [];
  recent.all = [];
  document.dispatchEvent(new Event("cluster-reset"));
}

export function showEvents() {
  showAll(part("events"), (details.checked ? recent.all : recent.main).toReversed(), (e) =>
    el("li", { class: e.level }, el("time", {}, clock(e.time)), e.message),
  );
}

// The cluster's events, which are followed while a view shows them.

import { serverURL } from "./http.js";
import { state } from "./state.js";
import { useLayoutEffect, useRef, useState } from "./view.js";

const MOST_EVENTS = 10_000;
const REDRAW_MS = 100;

/**
 * The main events are also kept apart, so that a flood of details does not push them out. Both lists are oldest first.
 * @type {{ run?: string, begun?: boolean, all: ClusterEvent[], main: ClusterEvent[] }}
 */
let feed = { all: [], main: [] };

/** @param {string} run the overview's */
export function useEvents(run) {
  if (feed.run !== run) feed = { run, all: [], main: [] };
  const [, setShown] = useState(feed);
  const stream = useRef(/** @type {ReturnType<typeof follow> | undefined} */ (undefined));

  useLayoutEffect(() => {
    const stop = () => stream.current?.stop();
    // A browser has few connections for each host, and hidden tabs would use them up.
    const stopIfHidden = () => document.hidden && stop();
    document.addEventListener("visibilitychange", stopIfHidden);
    return () => {
      document.removeEventListener("visibilitychange", stopIfHidden);
      stop();
    };
  }, [run]);

  // Only a fresh overview starts a stream, since after a break another cluster may answer, with other numbers.
  useLayoutEffect(() => {
    if (!stream.current?.isOpen() && !document.hidden) stream.current = follow(() => setShown(feed));
  }, [run, state.overviewAt]);

  return feed;
}

/** @param {() => void} redraw */
function follow(redraw) {
  const source = new EventSource(serverURL(`v1/events?after=${feed.all.at(-1)?.seq ?? 0}`));
  /** @type {ClusterEvent[]} */
  const arrived = [];
  let timer = 0;

  function flush() {
    timer = 0;
    const events = arrived.splice(0);
    feed = {
      run: feed.run,
      begun: true,
      all: feed.all.concat(events).slice(-MOST_EVENTS),
      main: feed.main.concat(events.filter((event) => event.level !== "debug")).slice(-MOST_EVENTS),
    };
    redraw();
  }

  function stop() {
    source.close();
    clearTimeout(timer);
  }

  function flushSoon() {
    timer ||= setTimeout(flush, REDRAW_MS);
  }

  source.addEventListener("open", flushSoon);
  source.addEventListener("message", (message) => {
    arrived.push(JSON.parse(message.data));
    flushSoon();
  });
  source.addEventListener("error", stop);
  return { stop, isOpen: () => source.readyState !== EventSource.CLOSED };
}

// The one way to load data. Whatever is on the screen is read again in rounds, with one request in flight for each
// source. An answer that does not come marks its data as out of date, and one to an earlier question is dropped.

import { api, asError, Refusal, read, workOf } from "./http.js";
import { state, update } from "./state.js";
import { useLayoutEffect, useState } from "./view.js";

const SHORTEST_REST_MS = 1000;
const LONGEST_REST_MS = 5000;
/** Resting this many times as long as the server worked keeps an idle page well under 1% of a core. */
const REST_PER_WORK = 250;

/**
 * Each source, with its own rest if it is too costly to read in every round.
 * @type {Map<(afresh: boolean) => Promise<void>, Rest | undefined>}
 */
const sources = new Map();
let roundWorkMs = 0;

/**
 * Reads now and in every round, until the returned function is called.
 * @template T
 * @param {(cancel: AbortSignal, last?: T) => Promise<T>} get
 * @param {(data?: T, error?: Error) => void} report
 */
function watch(get, report, { mayRest = true } = {}) {
  /** @type {AbortController | undefined} */
  let flight;
  /** @type {T | undefined} */
  let last;
  let lastWorkMs = 0;

  /** @param {boolean} afresh whether a request in flight is too old to use */
  async function source(afresh) {
    if (flight && !afresh) return;
    flight?.abort();
    flight = new AbortController();
    const { signal } = flight;
    const outcome = await get(signal, last).then(
      (data) => ({ data, error: undefined }),
      (thrown) => ({ data: thrown instanceof Refusal ? undefined : last, error: asError(thrown) }),
    );
    roundWorkMs += workOf(signal);
    if (signal.aborted) return;
    flight = undefined;
    last = outcome.data;
    report(outcome.data, outcome.error);

    // It takes two costly reads in a row, since the server keeps much of what the first has built.
    const ms = REST_PER_WORK * Math.min(workOf(signal), lastWorkMs);
    lastWorkMs = workOf(signal);
    // The rounds go on meanwhile, so a costly source gets half their share.
    sources.set(source, mayRest && ms > LONGEST_REST_MS ? { since: Date.now(), ms: 2 * ms } : undefined);
    showLongestRest();
  }

  sources.set(source, undefined);
  source(true);
  return () => {
    sources.delete(source);
    flight?.abort();
    showLongestRest();
  };
}

function showLongestRest() {
  const [rest] = [...sources.values()].filter((each) => each !== undefined).sort((a, b) => b.ms - a.ms);
  if (rest !== state.rest) update({ rest });
}

/** Reads everything again, as after an action. */
export const refresh = () => Promise.all([...sources.keys()].map((source) => source(true)));

export function startPolling() {
  watch(
    (cancel) => /** @type {Promise<Overview>} */ (read(api("overview"), cancel)),
    (overview, error) =>
      update(error ? { trouble: error.message } : { overview, overviewAt: performance.now(), trouble: undefined }),
    { mayRest: false }, // it is how the page learns that the server is silent
  );
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  setTimeout(round, SHORTEST_REST_MS);
}

function round() {
  for (const [source, rest] of sources) {
    const resting = rest && Date.now() < rest.since + rest.ms;
    if (!document.hidden && !resting) source(false);
  }
  setTimeout(() => {
    const restMs = Math.min(REST_PER_WORK * roundWorkMs, LONGEST_REST_MS);
    roundWorkMs = 0;
    setTimeout(round, Math.max(restMs - SHORTEST_REST_MS, 0));
  }, SHORTEST_REST_MS);
}

/**
 * Keeps the answer to a question up to date while the component is on the screen.
 * @template T
 * @param {string} question the path to read, or whatever tells one use of get from another
 * @param {(cancel: AbortSignal, last?: T) => Promise<T>} get
 * @returns {Loaded<T>}
 */
export function useLoad(question, get = (cancel) => read(question, cancel)) {
  const [answer, setAnswer] = useState(/** @type {{ question?: string, data?: T, error?: Error }} */ ({}));
  useLayoutEffect(() => watch(get, (data, error) => setAnswer({ question, data, error })), [question]);
  const pending = answer.question !== question;
  return { data: answer.data, error: pending ? undefined : answer.error, pending };
}

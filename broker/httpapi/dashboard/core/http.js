import { queryString } from "./route.js";
import { state } from "./state.js";

/** How long the server may take to begin an action. Later than that, it refuses. */
const DEADLINE_MS = 3000;
const TIMEOUT_MS = 4000;

/** An answer that says no, as against no answer. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} thrown */
export const asError = (thrown) => (thrown instanceof Error ? thrown : new Error(String(thrown)));

/**
 * Leaves out a token that was typed into the page's address, which fetch refuses.
 * @param {string} path
 */
export const serverURL = (path) => new URL(path, location.origin + location.pathname).href;

/**
 * The path of one of the routes that the server keeps for the page.
 * @param {string} route
 * @param {Query} query
 */
export const api = (route, query = {}) => `dashboard/api/${route}${queryString(query)}`;

/**
 * A name as a part of a path.
 * @param {string} name
 */
export function segment(name) {
  // A browser resolves these, escaped or not, and the request would reach another route.
  if (["", ".", ".."].includes(name)) throw new Refusal(`A browser cannot put the name "${name}" in a request.`, 400);
  return encodeURIComponent(name);
}

/** @type {WeakMap<AbortSignal, number>} */
const work = new WeakMap();

/**
 * For how many milliseconds the server has worked on the reads that were given this signal.
 * @param {AbortSignal} cancel
 */
export const workOf = (cancel) => work.get(cancel) ?? 0;

/**
 * @template T
 * @param {string} path
 * @param {AbortSignal} cancel
 * @returns {Promise<T>}
 */
export async function read(path, cancel) {
  const signal = AbortSignal.any([cancel, AbortSignal.timeout(TIMEOUT_MS)]);
  // A cached request would wait behind another tab's request for the same path.
  const { answer, headers } = await request(path, { signal, cache: "no-store" }, "kafsim does not answer.");
  work.set(cancel, workOf(cancel) + Number(headers.get("Server-Timing")?.match(/dur=([\d.]+)/)?.[1] ?? 0));
  return answer;
}

/**
 * Asks for a change, which the server makes now or never.
 * @template T
 * @param {"POST" | "PUT" | "DELETE"} method
 * @param {string} path
 * @param {object} [body] a file, or what to send as JSON
 * @param {{ topicId?: string, timeoutMs?: number }} options with topicId, another topic of the same name is refused
 * @returns {Promise<T>}
 */
export async function send(method, path, body, { topicId, timeoutMs = TIMEOUT_MS } = {}) {
  const serverNow = (state.overview?.now ?? Date.now()) + performance.now() - state.overviewAt;
  const headers = {
    "Content-Type": body instanceof Blob ? "application/octet-stream" : "application/json",
    "Kafsim-Deadline": String(Math.round(serverNow + DEADLINE_MS)),
    ...(topicId && { "Kafsim-Topic-Id": topicId }),
  };
  const { answer } = await request(
    path,
    {
      method,
      headers,
      body: body instanceof Blob ? body : JSON.stringify(body),
      signal: AbortSignal.timeout(timeoutMs),
    },
    "kafsim did not answer. Unless it had already begun this, it will not do it later.",
  );
  return answer;
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @param {string} silence what to say if no answer comes
 */
async function request(path, options, silence) {
  const { response, answer } = await fetch(serverURL(path), options)
    .then(async (response) => ({ response, answer: await response.json() }))
    .catch((cause) => Promise.reject(new Error(silence, { cause })));
  if (!response.ok) throw new Refusal(answer.error ?? answer.message, response.status);
  return { answer, headers: response.headers };
}

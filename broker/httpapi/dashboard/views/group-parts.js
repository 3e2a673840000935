import { number } from "../core/format.js";
import { html } from "../core/view.js";
import { badge } from "../ui/parts.js";

/** @param {Group} group */
export function groupState({ state, coordinator }) {
  if (coordinator < 0) return badge("bad", "no coordinator");
  return badge(state === "Stable" ? "good" : state === "Empty" ? "plain" : "warn", state);
}

/** @param {Group} group */
export function groupType({ type, protocolType }) {
  if (type === "consumer") return "consumer (KIP-848)";
  return type === "classic" && protocolType && protocolType !== "consumer" ? `classic (${protocolType})` : type;
}

/**
 * @param {number | null} total null while a partition has no leader
 * @param {number} known the lag in the others
 */
export const lag = (total, known = 0) =>
  total === null ? badge("warn", known > 0 ? `unknown, at least ${number(known)}` : "unknown") : number(total);

/**
 * A member's whole client id, and what tells it from others with the same.
 * @param {Member} member
 */
export function memberName({ id, clientId, instanceId }) {
  // An id is random, as a UUID after the client id or in base64, unless the client chose it.
  const random = id.match(/([0-9a-f]{8})(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/) ?? id.match(/^([\w+/-]{8})[\w+/-]{14}(==)?$/);
  return html`<span class="member" title=${id}>${clientId} <code>${instanceId ?? random?.[1] ?? id}</code></span>`;
}

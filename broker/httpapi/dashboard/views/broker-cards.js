import { number, plural } from "../core/format.js";
import { send } from "../core/http.js";
import { h, html } from "../core/view.js";
import { ActionButton } from "../ui/buttons.js";
import { badge } from "../ui/parts.js";

/** @param {Broker[]} brokers */
export const brokerCards = (brokers) => html`<div class="brokers">${brokers.map(brokerCard)}</div>`;

/**
 * Each line has one height and each button one place, whatever the broker's state.
 * @param {Broker} broker
 */
function brokerCard(broker) {
  const { id, state } = broker;
  const down = state === "killed" || state === "stopped";
  const slowed = broker.replicationLag !== "0s";
  const held = broker.replicationPaused || slowed;

  /** @type {(text: string, verb: string, applies: boolean, outcome: string) => View} */
  function control(text, verb, applies, outcome) {
    async function action() {
      await send("POST", `v1/brokers/${id}/${verb}`);
      return `Broker ${id} ${outcome}.`;
    }
    return h(ActionButton, { text, name: `${text} broker ${id}`, off: !applies, action });
  }

  let replication = slowed ? `Replication ${broker.replicationLag} behind` : "Replication";
  if (broker.replicationPaused) replication = "Replication paused";
  const place = [broker.address, broker.rack && `rack ${broker.rack}`].filter(Boolean).join(" · ");
  return html`
    <section key=${id} id="broker-${id}" class="card broker">
      <div class="card-head">
        <h2>Broker ${id}</h2>
        ${badge(state === "running" && !broker.fenced ? "good" : "bad", `${state}${broker.fenced && !down ? ", fenced" : ""}`)}
      </div>
      <p class="note">
        <span title=${place}>${place}</span>
        <span>leads ${number(broker.leaders)} · ${plural(broker.connections, "connection")}</span>
      </p>
      <div class="switches">
        ${control("Kill", "kill", !down, "was killed")}
        ${control("Stop", "stop", state === "running", "was stopped")}
        ${control("Start", "start", down, "was started")}
        ${control("Freeze", "freeze", state === "running", "was frozen")}
        ${control("Thaw", "thaw", state === "frozen", "was thawed")}
      </div>
      <div class="switches">
        <span class=${held ? "warn" : "note"} title=${replication}>${replication}</span>
        ${control("Pause", "pause-replication", !broker.replicationPaused, "has paused its replication")}
        ${control("Resume", "resume-replication", held, "has resumed its replication")}
      </div>
    </section>`;
}

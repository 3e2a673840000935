import { button, call, onSubmit } from "./api.js";
import { el, find, part, plural, showAll } from "./dom.js";

onSubmit(find("#clock-form", HTMLFormElement), (fields) => call("clock/advance", "POST", fields));

/** @param {Broker[]} brokers */
export function showBrokers(brokers) {
  showAll(part("brokers"), brokers, drawBroker);
}

/** @param {Broker} broker */
function drawBroker(broker) {
  const down = broker.state === "killed" || broker.state === "stopped";
  const held = broker.replicationPaused || broker.replicationLag !== "0s";
  /** @type {(text: string, verb: string, slot: string) => HTMLElement} */
  const control = (text, verb, slot) =>
    button(text, `${text} broker ${broker.id}`, `${slot}-${broker.id}`, () =>
      call(`brokers/${broker.id}/${verb}`, "POST"),
    );
  const buttons = [down ? control("Start", "start", "power") : control("Kill", "kill", "power")];
  if (broker.state === "running") buttons.push(control("Stop", "stop", "power"), control("Freeze", "freeze", "ice"));
  if (broker.state === "frozen") buttons.push(control("Thaw", "thaw", "ice"));
  buttons.push(held ? control("Resume", "resume-replication", "copy") : control("Pause", "pause-replication", "copy"));

  let state = `${broker.state}${broker.fenced && !down ? ", fenced" : ""}`;
  if (held) state += broker.replicationPaused ? ", replication paused" : `, ${broker.replicationLag} behind`;
  const tone = broker.state !== "running" ? "bad" : held ? "warn" : "good";
  const facts = [
    broker.address,
    broker.rack && `rack ${broker.rack}`,
    `leads ${broker.leaders}`,
    plural(broker.connections, "client"),
  ];
  return el(
    "div",
    { class: "card" },
    el("p", {}, el("strong", {}, `Broker ${broker.id} `), el("span", { class: tone }, state)),
    el("p", { class: "note" }, facts.filter(Boolean).join(" · ")),
    el("div", { class: "buttons" }, ...buttons),
  );
}

import { number } from "../core/format.js";
import { api, send } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { h, html, useRef } from "../core/view.js";
import { ActionButton } from "../ui/buttons.js";
import { confirmation, dialogButton } from "../ui/dialog.js";
import { Form, input, optionalNumber, select, suggestions, useFields } from "../ui/form.js";
import { pageOf, table, toolbar } from "../ui/list.js";
import { badge, card, heading, loaded, note } from "../ui/parts.js";
import { clockButton } from "./clock.js";

const MOST_REMOVED = 25;

/**
 * The actions that can hit any request, with what each does and the field that it needs, if any.
 * @type {Record<string, { effect: string, needs?: "error" | "delay" }>}
 */
const GENERAL_ACTIONS = {
  "drop-response": { effect: "The request is applied, then the connection closes in place of the answer." },
  "drop-request": { effect: "The request is not applied, and the connection closes." },
  hang: { effect: "Nothing more on the connection is applied or answered." },
  delay: { effect: "The request is applied, and the answer comes late.", needs: "delay" },
  error: { effect: "The request is not applied, and is answered with the error.", needs: "error" },
  "error-after": { effect: "The request is applied, then answered with the error.", needs: "error" },
  throttle: { effect: "The answer carries a throttle time.", needs: "delay" },
};

/**
 * Each of the others knows its own requests.
 * @type {typeof GENERAL_ACTIONS}
 */
const ACTIONS = {
  ...GENERAL_ACTIONS,
  "late-markers": { effect: "EndTxn is answered, and the transaction's markers are written late.", needs: "delay" },
  "late-metadata": { effect: "A new topic stays unknown to the brokers for a while.", needs: "delay" },
  "coordinator-loading": { effect: "The coordinator forgets its state, and loads it from its log.", needs: "delay" },
  "evict-member": { effect: "The member is removed just before its commit, heartbeat or SyncGroup." },
  "short-fetch": { effect: "A Fetch that would return several batches returns the first." },
  "corrupt-batch": { effect: "A Fetch returns a batch with a bad checksum." },
};

/** @param {{ overview: Overview }} props */
export function Faults({ overview }) {
  const clear = confirmation("Remove every fault?", "Requests that they hold go on.", "Remove", async () => {
    await send("DELETE", "v1/faults");
    return "Removed every fault.";
  });
  return html`
    ${heading("Faults", html`${clockButton()}${dialogButton("Remove all", clear, { kind: "danger", off: overview.faults === 0 })}`)}
    ${card("Add a fault", h(AddFault, {}))}
    ${h(FaultList, { key: overview.run })}`;
}

function AddFault() {
  const [values, bind] = useFields({
    action: "drop-response",
    generalAPI: "Produce",
    ownAPI: "",
    error: "NOT_ENOUGH_REPLICAS",
    delay: "2s",
    topic: "",
    partition: "",
    group: "",
    clientId: "",
    broker: "",
    times: "1",
    probability: "",
    for: "",
  });
  const { effect, needs } = ACTIONS[values.action];
  const general = values.action in GENERAL_ACTIONS;
  const apiField = bind(general ? "generalAPI" : "ownAPI");
  /** @type {Loaded<Choices>} */
  const all = useLoad(api("choices"));
  const known = all.data?.apis.includes(apiField.value);
  /** @type {Loaded<Choices>} */
  const fitting = useLoad(api("choices", { api: known && apiField.value }));

  async function action() {
    const { generalAPI, ownAPI, error, delay, partition, broker, times, probability, ...texts } = values;
    const given = Object.entries({ ...texts, api: apiField.value, ...(needs && { [needs]: { error, delay }[needs] }) });
    const numbers = Object.entries({ partition, broker, times, probability });
    const body = Object.fromEntries([
      ...given.map(([name, text]) => [name, text.trim() || undefined]),
      ...numbers.map(([name, text]) => [name, optionalNumber(text)]),
    ]);
    /** @type {Fault} */
    const fault = await send("POST", "v1/faults", body);
    return `Added fault ${fault.id}: ${fault.action}.`;
  }

  const any = { placeholder: "any" };
  const anyNumber = { ...any, type: "number", min: 0 };
  const body = html`
    <div class="fields">
      ${select("Action", bind("action"), Object.keys(ACTIONS))}
      ${input("API", apiField, { placeholder: general ? "any" : "any that fits", list: "apis" })}
      ${needs === "error" && input("Error", bind("error"), { required: true, list: "errors" })}
      ${needs === "delay" && input("Delay", bind("delay"), { required: true })}
    </div>
    ${note(effect)}
    <div class="fields narrow">
      ${input("Topic", bind("topic"), any)}
      ${input("Partition", bind("partition"), anyNumber)}
      ${input("Group", bind("group"), any)}
      ${input("Client id", bind("clientId"), any)}
      ${input("Broker", bind("broker"), anyNumber)}
      ${input("Times", bind("times"), { type: "number", min: 1, placeholder: "no limit" })}
      ${input("Probability", bind("probability"), { type: "number", min: 0, max: 1, step: "any", placeholder: "1" })}
      ${input("For", bind("for"), { placeholder: "no limit" })}
    </div>
    ${suggestions("apis", all.data?.apis ?? [])}
    ${suggestions("errors", fitting.data?.errors ?? [])}`;
  const after = note("Faults hit clients' requests. They spare this page, and its Produce.");
  return h(Form, { submit: "Add the fault", action, body, after });
}

/** A fault that is removed keeps its row while the view is open, so that no other's button moves into its place. */
function FaultList() {
  /** @type {Loaded<{ faults: Fault[] }>} */
  const list = useLoad("v1/faults");
  const seen = useRef(/** @type {Map<number, Fault>} */ (new Map())).current;
  const present = new Set(list.data?.faults.map((fault) => fault.id));
  if (seen.size - present.size > MOST_REMOVED) seen.clear();
  for (const fault of list.data?.faults ?? []) seen.set(fault.id, fault);

  /** @param {Fault} fault */
  function status({ id, active }) {
    if (!present.has(id)) return badge("plain", "removed");
    return active ? badge("warn", "active") : badge("plain", "spent");
  }
  /** @param {Fault} fault */
  function removeButton({ id }) {
    async function action() {
      await send("DELETE", `v1/faults/${id}`);
      return `Removed fault ${id}.`;
    }
    return h(ActionButton, { text: "Remove", name: `Remove fault ${id}`, off: !present.has(id), action });
  }
  /** @type {Column<Fault>[]} */
  const columns = [
    { title: "Fault", cell: (f) => `${f.id}. ${f.action}`, class: "name" },
    { title: "Applies to", cell: selectors, class: "selectors" },
    { title: "State", cell: status, class: "steady" },
    { title: "Hits", cell: (f) => number(f.hits), class: "number steady" },
    { title: "", cell: removeButton, class: "buttons" },
  ];
  const page = pageOf([...seen.values()]);
  return html`
    ${page.total > page.rows.length && toolbar(null, page)}
    ${loaded(list, () => table(page.rows, (f) => f.id, columns, "There is no fault."))}`;
}

/** @param {Fault} fault */
function selectors({ id, action, hits, active, ...fields }) {
  const pairs = Object.entries(fields).map(([name, value]) =>
    name === "brokerZero" ? "broker=0" : `${name}=${value}`,
  );
  return pairs.length > 0 ? html`<code>${pairs.join(" ")}</code>` : note("every request");
}

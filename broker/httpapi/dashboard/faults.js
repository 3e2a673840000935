import { button, call, onSubmit } from "./api.js";
import { el, find, part, plural, showAll } from "./dom.js";

const form = find("#fault-form", HTMLFormElement);
onSubmit(form, ({ times, ...fields }) =>
  call("faults", "POST", { ...fields, times: times ? Number(times) : undefined }),
);

const action = find("#fault-form select", HTMLSelectElement);
action.addEventListener("change", () => {
  const needed = {
    error: action.value.startsWith("error"),
    delay: ["delay", "throttle", "late-markers", "late-metadata", "coordinator-loading"].includes(action.value),
  };
  for (const [name, wanted] of Object.entries(needed)) {
    const input = find(`#fault-form [name=${name}]`, HTMLInputElement);
    input.disabled = !wanted;
    input.parentElement?.toggleAttribute("hidden", !wanted);
  }
});

/** @param {Fault[]} faults */
export function showFaults(faults) {
  showAll(part("faults"), faults, ({ id, action, hits, active, ...selectors }) => {
    const details = Object.entries(selectors).map(([name, value]) => ` ${name}=${value}`);
    return el(
      "li",
      {},
      el(
        "span",
        {},
        el("strong", { class: active ? "warn" : "note" }, action),
        ...details,
        ` · ${plural(hits, "hit")}${active ? "" : ", spent"}`,
      ),
      button("Remove", `Remove fault ${id}`, `fault-${id}`, () => call(`faults/${id}`, "DELETE")),
    );
  });
}

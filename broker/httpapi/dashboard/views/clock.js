import { send } from "../core/http.js";
import { h, html } from "../core/view.js";
import { dialogButton, formDialog } from "../ui/dialog.js";
import { input, useFields } from "../ui/form.js";
import { note } from "../ui/parts.js";

export const clockButton = () => dialogButton("Advance the clock", () => h(AdvanceClock, {}));

function AdvanceClock() {
  const [{ by }, bind] = useFields({ by: "46s" });
  return formDialog("Advance the clock", {
    submit: "Advance",
    body: html`
      ${input("By", bind("by"), { required: true })}
      ${note("Timeouts and retention act as if this time had passed. Healthy clients and followers stay healthy.")}`,
    async action() {
      /** @type {Status} */
      const { clockAhead } = await send("POST", "v1/clock/advance", { by: by.trim() });
      return `The clock is ${clockAhead} ahead.`;
    },
  });
}

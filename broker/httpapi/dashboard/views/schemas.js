import { matcher } from "../core/format.js";
import { useLoad } from "../core/load.js";
import { address } from "../core/route.js";
import { state } from "../core/state.js";
import { h, html } from "../core/view.js";
import { dialogButton } from "../ui/dialog.js";
import { filterBox, pageOf, table, toolbar } from "../ui/list.js";
import { heading, loaded } from "../ui/parts.js";
import { RegisterSchema } from "./register-schema.js";
import { SUBJECTS } from "./registry.js";
import { SubjectView } from "./subject.js";

export function Schemas() {
  const subject = state.route.path[1];
  return subject ? h(SubjectView, { key: subject, subject }) : h(SubjectList, {});
}

/** @type {Column<string>[]} */
const COLUMNS = [
  { title: "Subject", cell: (name) => html`<a href=${address(["schemas", name])}>${name}</a>`, class: "name" },
];

function SubjectList() {
  /** @type {Loaded<string[]>} */
  const subjects = useLoad(SUBJECTS);
  const page = pageOf(subjects.data?.filter(matcher(state.route.query.q)) ?? []);
  const register = dialogButton("Register a schema", () => h(RegisterSchema, {}), { kind: "primary" });
  return html`
    ${heading("Schemas", register)}
    ${toolbar(filterBox("Filter subjects"), page)}
    ${loaded(subjects, () => table(page.rows, (name) => name, COLUMNS, "No subject to show."))}`;
}

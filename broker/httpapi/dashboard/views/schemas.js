import { api } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { address } from "../core/route.js";
import { state } from "../core/state.js";
import { h, html } from "../core/view.js";
import { dialogButton } from "../ui/dialog.js";
import { filterBox, listQuery, table, toolbar } from "../ui/list.js";
import { badge, heading, loaded } from "../ui/parts.js";
import { schemaType } from "./record-data.js";
import { RegisterSchema } from "./register-schema.js";
import { SubjectView } from "./subject.js";

export function Schemas() {
  const subject = state.route.path[1];
  return subject ? h(SubjectView, { key: subject, subject }) : h(SubjectList, {});
}

/** @type {Column<SubjectRow>[]} */
const COLUMNS = [
  { title: "Subject", cell: (s) => html`<a href=${address(["schemas", s.subject])}>${s.subject}</a>`, class: "name" },
  { title: "Type", cell: (s) => badge("info", schemaType(s.schemaType)) },
  { title: "Compatibility", cell: (s) => s.compatibility },
  { title: "Versions", cell: (s) => s.versions, class: "number" },
  { title: "Latest", cell: (s) => s.version, class: "number" },
  { title: "Schema id", cell: (s) => s.id, class: "number" },
];

function SubjectList() {
  /** @type {Loaded<Paged & { subjects: SubjectRow[] }>} */
  const list = useLoad(api("subjects", listQuery()));
  const register = dialogButton("Register a schema", () => h(RegisterSchema, {}), { kind: "primary" });
  return html`
    ${heading("Schemas", register)}
    ${toolbar(filterBox("Filter subjects"), list.data)}
    ${loaded(list, ({ subjects }) => table(subjects, (s) => s.subject, COLUMNS, "No subject to show."))}`;
}

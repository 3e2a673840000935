import { number } from "../core/format.js";
import { api } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { h, html } from "../core/view.js";
import { filterBox, listQuery, table, toolbar } from "../ui/list.js";
import { heading, loaded, note, tabbed } from "../ui/parts.js";
import { brokerCards } from "./broker-cards.js";
import { clockButton } from "./clock.js";
import { Partitions } from "./partitions.js";

/** @param {{ overview: Overview }} props */
export function Brokers({ overview }) {
  return html`
    ${heading("Brokers", clockButton())}
    ${brokerCards(overview.cluster.brokers)}
    ${tabbed(["brokers"], { Partitions: () => h(Partitions, {}), Clients: () => h(Clients, {}) })}`;
}

/** @type {Column<Client>[]} */
const CLIENT_COLUMNS = [
  { title: "Client id", cell: (c) => c.clientId || note("none"), class: "name" },
  { title: "Host", cell: (c) => c.host },
  { title: "Brokers", cell: (c) => c.brokers.join(", ") },
  { title: "Connections", cell: (c) => number(c.connections), class: "number" },
];

function Clients() {
  /** @type {Loaded<Paged & { clients: Client[] }>} */
  const list = useLoad(api("clients", listQuery()));
  return html`
    ${toolbar(filterBox("Filter clients"), list.data)}
    ${loaded(list, ({ clients }) => table(clients, (c) => `${c.host} ${c.clientId}`, CLIENT_COLUMNS, "No client to show."))}
    ${note("A broker knows a client only by its client.id and host, so programs that share both are one row.")}`;
}

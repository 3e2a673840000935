import { api, serverURL } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { here } from "../core/route.js";
import { state } from "../core/state.js";
import { h, html } from "../core/view.js";
import { copyButton } from "../ui/buttons.js";
import { Code } from "../ui/code.js";
import { card, loaded, note, tabs } from "../ui/parts.js";
import { snippets } from "./snippets.js";

export function Connect() {
  /** @type {Loaded<Connection>} */
  const connection = useLoad(api("connect"));
  return card("Connect", loaded(connection, instructions));
}

/** @param {Connection} connection */
function instructions(connection) {
  const { query } = state.route;
  const { listeners } = connection;
  const registry = serverURL(".").replace(/\/$/, "");
  const listener = listeners.find(({ name }) => name === query.listener) ?? listeners[0];
  const texts = snippets(listener, connection, registry);
  const client = Object.keys(texts).find((name) => name === query.client) ?? "kcat";
  const clients = Object.keys(texts).map((title) => ({
    title,
    href: here({ client: title }),
    current: title === client,
  }));

  /** @param {Listener} each */
  function listenerAddress(each) {
    const { name, protocol, bootstrap } = each;
    const link = html`<a href=${here({ listener: name })} aria-current=${each === listener}>${name}</a>`;
    const title = html`Listener ${listeners.length > 1 ? link : name}${protocol !== name && ` · ${protocol}`}`;
    return endpoint(title, `the address of ${name}`, bootstrap);
  }

  return html`
    <div class="connect">
      <div class="stack">
        ${listeners.map(listenerAddress)}
        ${endpoint("Schema registry and control API", "the registry's URL", registry)}
      </div>
      <div class="snippet">
        <div class="row">${tabs("Clients", clients)}${copyButton("the snippet", () => texts[client])}</div>
        ${h(Code, { text: texts[client], label: `${client} on ${listener.name}`, verbatim: true })}
      </div>
    </div>`;
}

/** @type {(title: View, what: string, value: string) => View} */
const endpoint = (title, what, value) => html`
  <div key=${what} class="endpoint">
    <div>${note(title)}<code>${value.split(/(?<=,)/).map((part) => html`<span>${part}</span>`)}</code></div>
    ${copyButton(what, () => value)}
  </div>`;

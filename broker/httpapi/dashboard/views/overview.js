import { useEvents } from "../core/feed.js";
import { number, plural } from "../core/format.js";
import { api } from "../core/http.js";
import { useLoad } from "../core/load.js";
import { address } from "../core/route.js";
import { h, html, useMemo } from "../core/view.js";
import { card, empty, heading, loaded } from "../ui/parts.js";
import { brokerCards } from "./broker-cards.js";
import { Connect } from "./connect.js";
import { eventList, fold } from "./events.js";
import { findingList } from "./findings.js";
import { partitionTiles } from "./partitions.js";

const TILES = 8;
const FINDINGS = 3;
const EVENTS = 6;

/**
 * What has buttons comes first, so that lists which grow cannot move it.
 * @param {{ overview: Overview }} props
 */
export function Overview({ overview }) {
  return html`
    ${heading("Overview")}
    ${figures(overview)}
    ${h(Connect, {})}
    ${brokerCards(overview.cluster.brokers)}
    ${h(SomePartitions, { unhealthy: overview.unhealthyPartitions > 0 })}
    <div class="halves">${h(FirstFindings, {})}${h(LatestEvents, { run: overview.run })}</div>`;
}

/** @param {Overview} overview */
function figures({ cluster, unhealthyPartitions, userTopics, internalTopics, groups, connections, clientIds }) {
  const running = cluster.brokers.filter((broker) => broker.state === "running").length;
  const down = cluster.brokers.length - running;
  /** @type {(title: string, href: string, value: number, remark: string, tone?: Tone) => View} */
  const figure = (title, href, value, remark, tone) => html`
    <a class="card figure" href=${href}>
      <span>${title}</span><strong>${number(value)}</strong><span class=${tone}>${remark}</span>
    </a>`;
  const partitions = address(["brokers"], { unhealthy: unhealthyPartitions > 0, internal: true });
  const health = unhealthyPartitions ? `${number(unhealthyPartitions)} unhealthy` : "all healthy";
  const healthTone = cluster.leaderlessPartitions ? "bad" : unhealthyPartitions ? "warn" : "good";
  return html`
    <div class="figures">
      ${figure("Brokers", address(["brokers"]), cluster.brokers.length, down ? `${down} down` : "all running", down ? "bad" : "good")}
      ${figure("Topics", address(["topics"]), userTopics, `+ ${internalTopics} internal`)}
      ${figure("All partitions", partitions, cluster.partitions, health, healthTone)}
      ${figure("Groups", address(["groups"]), groups, "of every type")}
      ${figure("Connections", address(["brokers", "clients"]), connections, plural(clientIds, "client id"))}
    </div>`;
}

/** @type {(text: string, href: string) => View} */
const more = (text, href) => html`<a href=${href}>${text}</a>`;

/** @param {{ unhealthy: boolean }} props */
function SomePartitions({ unhealthy }) {
  const filter = { unhealthy, internal: unhealthy };
  /** @type {Loaded<Paged & { partitions: Partition[] }>} */
  const list = useLoad(api("partitions", { ...filter, limit: TILES }));
  const createTopic = html`There is no topic yet. Produce to one, or ${more("create one", address(["topics"]))}.`;
  return card(
    unhealthy ? "Unhealthy partitions" : "Partitions",
    loaded(list, ({ partitions }) => (partitions.length > 0 ? partitionTiles(partitions) : empty(createTopic))),
    list.data && list.data.total > TILES && more(`All ${number(list.data.total)}`, address(["brokers"], filter)),
  );
}

function FirstFindings() {
  /** @type {Loaded<Audit>} */
  const audit = useLoad(api("findings"));
  const body = loaded(audit, (data) => findingList(data, FINDINGS));
  return card("Findings", body, more("All findings", address(["findings"])));
}

/** @param {{ run: string }} props */
function LatestEvents({ run }) {
  const { main, begun } = useEvents(run);
  const latest = useMemo(() => fold(main).slice(0, EVENTS), [main]);
  return card("Events", begun ? eventList(latest) : empty("Loading…"), more("All events", address(["events"])));
}

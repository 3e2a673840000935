import { AssertionError } from "node:assert";
import { readFile, writeFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { types } from "node:util";
import { failureOf, KafsimError } from "./error.js";
import type * as models from "./generated/models.js";
import { type NewRecord, readRecord, type StoredRecord, type WireRecord, writeRecord } from "./records.js";
import { Registry } from "./registry.js";
import { annotate, describe, eventLines, findingLines, groupLines, section } from "./report.js";
import { duration, segment } from "./values.js";

type EventFilter = Omit<models.EventsOptions, "follow">;

/** Controls a cluster that is already running. The defaults are KAFSIM_URL and KAFSIM_HTTP_TOKEN. */
export function connect(url = process.env.KAFSIM_URL, token = process.env.KAFSIM_HTTP_TOKEN): Client {
  if (!url) throw new KafsimError("connect needs an address, or KAFSIM_URL as kafsim run sets it");
  return new Client(url, token);
}

/** The controls of a cluster. A call returns once its effects have settled. */
export class Client extends Registry {
  /** Store records, all or none. Text or bytes alone are a value. */
  async produce(
    topic: string,
    records: NewRecord | string | Uint8Array | readonly (NewRecord | string | Uint8Array)[],
    options: models.ProduceOptions = {},
  ): Promise<models.Produced> {
    const body = { ...options, records: [records].flat().map(writeRecord) };
    return await this.call("POST", `/v1/topics/${segment(topic)}/records`, { body });
  }

  /** The records that a topic holds now, by partition and then by offset. It fails if a partition has no leader. */
  async consume(
    topic: string,
    options: Omit<models.ConsumeOptions, "limit" | "cursor" | "wait"> = {},
  ): Promise<StoredRecord[]> {
    const pages: StoredRecord[][] = [];
    let page: models.Page | undefined;
    do {
      page = await this.consumePage(topic, { ...options, cursor: page?.cursor });
      if (page.leaderless?.length) {
        throw new KafsimError(`topic "${topic}" has no leader for partitions ${page.leaderless.join(", ")}`);
      }
      pages.push(page.records);
    } while (page.more);
    return pages.flat();
  }

  /** Read or search a page of records. */
  async consumePage(topic: string, options: models.ConsumeOptions = {}): Promise<models.Page> {
    const query = { ...options, wait: duration(options.wait) };
    const path = `/v1/topics/${segment(topic)}/records`;
    const page = await this.call<Omit<models.Page, "records"> & { records: WireRecord[] }>("GET", path, { query });
    return { ...page, records: page.records.map(readRecord) };
  }

  /** Wait until a topic has `count` records that match. It returns all that do, so that a duplicate shows. */
  async waitRecords(
    topic: string,
    count: number,
    options: Omit<models.WaitRecordsOptions, "cursor"> = {},
  ): Promise<StoredRecord[]> {
    const { timeout, ...filter } = options;
    const body = { ...filter, count, timeout: duration(timeout) };
    await this.call("POST", `/v1/topics/${segment(topic)}/wait`, { body });
    return await this.consume(topic, filter);
  }

  /** Throw an AssertionError with the findings if the audit fails. */
  async assertAuditClean(options: models.AuditOptions = {}): Promise<void> {
    const audit = await this.audit(options);
    if (audit.passed) return;
    throw new AssertionError({ message: section("kafsim's audit failed:", findingLines(audit)).join("\n") });
  }

  /** Interfere with requests while `body` runs. */
  async withFault<T>(fault: models.AddFaultOptions, body: (fault: models.FaultStatus) => T): Promise<Awaited<T>> {
    const added = await this.addFault(fault);
    return await undoing(
      () => body(added),
      async () => {
        if ((await this.faults()).some(({ id }) => id === added.id)) await this.removeFault(added.id);
      },
    );
  }

  /** Keep a broker killed, stopped or frozen while `body` runs. */
  async withOutage<T>(
    outage: models.StartOutageOptions,
    body: (broker: models.BrokerStatus) => T,
  ): Promise<Awaited<T>> {
    const broker = await this.startOutage(outage);
    return await undoing(
      () => body(broker),
      async () => {
        const state = (await this.status()).brokers.find(({ id }) => id === broker.id)?.state;
        if (state === "frozen") await this.thawBroker(broker.id);
        else if (state !== "running") await this.startBroker(broker.id);
      },
    );
  }

  /** Run `body`, and add `report()` to what it throws. */
  async withReport<T>(body: () => T): Promise<Awaited<T>> {
    try {
      return await body();
    } catch (error) {
      throw annotate(error, await this.report());
    }
  }

  /** The seed, the audit's findings, the groups and the last events, for people. It never fails. */
  async report(): Promise<string> {
    const unanswered = [...this.unanswered].slice(0, 10).map(({ method, path }) => `${method} ${path}`);
    try {
      const parts = [this.status(), this.audit(), this.groups(), this.events()] as const;
      const [status, audit, groups, events] = await Promise.all(parts);
      const findings = findingLines(audit);
      return [
        `kafsim as Kafka ${status.kafkaVersion}, seed ${status.seed}, ${status.requests} requests`,
        ...section("The test was still waiting for:", unanswered),
        ...(findings.length > 0 ? section("kafsim's audit:", findings) : ["kafsim's audit has no findings."]),
        ...section("kafsim's groups:", groupLines(groups)),
        ...section("kafsim's last events:", eventLines(events)),
      ].join("\n");
    } catch (error) {
      return `kafsim has no report: ${describe(error)}`;
    }
  }

  /** The events so far, oldest first. */
  async events(filter: EventFilter = {}): Promise<models.Event[]> {
    const events: models.Event[] = [];
    for await (const event of this.#events({ ...filter, follow: false })) events.push(event);
    return events;
  }

  /** The events so far and then each new one, until the loop is left, `signal` aborts or the cluster stops. */
  followEvents(options: EventFilter & { signal?: AbortSignal } = {}): AsyncGenerator<models.Event, void> {
    const { signal, ...filter } = options;
    return this.#events(filter, signal);
  }

  async *#events(query: models.EventsOptions, signal?: AbortSignal): AsyncGenerator<models.Event, void> {
    const response = await this.open("GET", "/v1/events", { query, signal });
    try {
      for await (const line of createInterface({ input: response })) {
        if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
      }
    } catch (error) {
      signal?.throwIfAborted();
      // A cluster that stops cuts its followers off.
      if (query.follow === false || (error as NodeJS.ErrnoException).code !== "ECONNRESET") throw error;
    } finally {
      response.on("error", () => {}).destroy();
    }
  }

  /** The cluster's state, which is also written to `file` if there is one. */
  async saveSnapshot(file?: string | URL): Promise<Buffer> {
    const snapshot = await this.read("GET", "/v1/snapshot");
    if (file !== undefined) await writeFile(file, snapshot);
    return snapshot;
  }

  /** Replace the cluster's state, whole or not at all, with a snapshot or the one in a file. */
  async loadSnapshot(snapshot: Uint8Array | string | URL): Promise<models.Status> {
    const data = types.isUint8Array(snapshot) ? snapshot : await readFile(snapshot);
    return await this.call("PUT", "/v1/snapshot", { content: { type: "application/octet-stream", data } });
  }

  /** Issue an OAuth token to a client. */
  async issueToken(clientId: string, clientSecret: string, scope = ""): Promise<models.Token> {
    const form = { grant_type: "client_credentials", client_id: clientId, client_secret: clientSecret, scope };
    const content = { type: "application/x-www-form-urlencoded", data: String(new URLSearchParams(form)) };
    return await this.call("POST", "/oauth/token", { content });
  }

  /** The metrics, in Prometheus's text format. */
  async metrics(): Promise<string> {
    return (await this.read("GET", "/metrics")).toString();
  }
}

/** Like try and finally, but the body's error wins. */
async function undoing<T>(body: () => T, undo: () => Promise<void>): Promise<Awaited<T>> {
  let result: Awaited<T>;
  try {
    result = await body();
  } catch (error) {
    await failureOf(undo);
    throw error;
  }
  await undo();
  return result;
}

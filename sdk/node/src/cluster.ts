import { Client } from "./client.js";
import { Embedded, type Ready } from "./embedded.js";
import { type Failure, failureOf, KafsimError } from "./error.js";
import { flags, type StartOptions } from "./options.js";
import { section } from "./report.js";
import { testName, whenFailed } from "./runners.js";

const shownLogLines = 20;

/** Starts a cluster in a process of its own, on free ports. It lasts until `stop`, or until this process ends. */
export async function start(options: StartOptions = {}): Promise<Cluster> {
  const kafsim = new Embedded(["--embedded", ...flags(options)], options.name ?? testName());
  return new Cluster(await kafsim.next<Ready>(), kafsim, async () => {
    kafsim.answer();
    const status = await kafsim.end();
    if (status !== 0) throw kafsim.failure(status);
  });
}

/** A cluster that this process has started. */
export class Cluster extends Client implements AsyncDisposable {
  /** The brokers' addresses with commas between, for `bootstrap.servers`. */
  readonly bootstrapServers: string;
  /** The brokers' addresses, for KafkaJS's `brokers`. */
  readonly brokers: string[];
  /** The variables that `kafsim run` sets, such as KAFKA_BOOTSTRAP_SERVERS and SCHEMA_REGISTRY_URL. */
  readonly env: Readonly<Record<string, string>>;
  readonly #process: { log: string };
  readonly #deferred: (() => unknown)[];
  #stopping: Promise<void> | undefined;
  #watched = false;
  /** For a test that stops its cluster before its runner knows the result. */
  #lastReport: string | undefined;

  /** `release` is the last thing that `stop` does. */
  constructor(ready: Ready, process: { log: string }, release?: () => Promise<void>) {
    super(ready.http, ready.env.KAFSIM_HTTP_TOKEN);
    this.bootstrapServers = ready.bootstrap;
    this.brokers = ready.bootstrap.split(",");
    this.env = ready.env;
    this.#process = process;
    this.#deferred = release ? [release] : [];
  }

  /** The last warnings and errors that kafsim has logged. */
  get log(): string {
    return this.#process.log;
  }

  /** Calls `cleanup` before the cluster stops, the last one first. Use it to disconnect clients. */
  defer(cleanup: () => unknown): void {
    // A test that has timed out may go on to make clients.
    if (this.#stopping) void failureOf(cleanup);
    else this.#deferred.push(cleanup);
  }

  /** Shows `report()` with a test's result if the test fails. `context` is what node:test or Vitest passes to it. */
  reportOnFailure(context: object): void {
    whenFailed(context, async () => this.#lastReport ?? (await this.report()));
    this.#watched = true;
  }

  /** Runs what was deferred, and stops the cluster. It fails if a cleanup did, kafsim crashed, or a plan shows a mistake. */
  stop(): Promise<void> {
    this.#stopping ??= this.#unwind();
    return this.#stopping;
  }

  async #unwind(): Promise<void> {
    if (this.#watched) this.#lastReport = await this.report();
    let first: Failure | undefined;
    for (const cleanup of this.#deferred.toReversed()) {
      const failure = await failureOf(cleanup);
      first ??= failure;
    }
    if (first) throw first.error;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  override async report(): Promise<string> {
    const report = await super.report();
    const lines = this.log.replaceAll("\t", " ").split("\n").filter(Boolean);
    return [report, ...section("kafsim's log:", lines.slice(-shownLogLines))].join("\n");
  }
}

/** The cluster of a test function, which kafsim stops once it has the test's result. */
export class LentCluster extends Cluster {
  override async stop(): Promise<void> {
    throw new KafsimError("this cluster stops when its test ends; to take a broker down, use killBroker or withOutage");
  }

  cleanUp(): Promise<void> {
    return super.stop();
  }
}

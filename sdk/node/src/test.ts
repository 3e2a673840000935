import { type Cluster, LentCluster } from "./cluster.js";
import { Embedded, type Ready } from "./embedded.js";
import { type Failure, failureOf, KafsimError } from "./error.js";
import { flags, type StartOptions } from "./options.js";
import { annotate } from "./report.js";
import { testFunction } from "./runners.js";

/** How long the cleanups of a test that has hung may take. Vitest and Jest give a hook 5 s or more. */
const graceMs = 3000;

/** A test. After the cluster come the runner's own arguments. */
export type TestBody<Args extends unknown[] = []> = (kafsim: Cluster, ...args: Args) => unknown;

/**
 * Makes a test function that runs `body` on a new cluster, and stops the cluster afterwards.
 * A failure gets the audit's findings and the last events. With `plan`, it is judged as the explorer judges a run.
 */
export function withCluster<Args extends unknown[]>(
  options: StartOptions,
  body: TestBody<Args>,
): (...args: Args) => Promise<void> {
  checkBody("withCluster", body);
  return testFunction(async (call, args) => {
    const kafsim = new Embedded(["--embedded", ...flags(options)], options.name ?? call.name);
    let cluster: LentCluster | undefined;
    call.onAbandoned = async () => {
      const report = (await cluster?.report()) ?? "kafsim was still starting.";
      await abandon(kafsim, cluster);
      return report;
    };
    const ready = await kafsim.next<Ready>();
    const current = new LentCluster(ready, kafsim);
    cluster = current;
    let report = "";
    const keepReport = async () => {
      report = await current.report();
    };
    const failure = await runOnce(current, ready.timeoutMs, () => body(current, ...args), keepReport);

    const logged = kafsim.log.length;
    kafsim.answer(failure);
    const status = await kafsim.end();
    if (!failure) {
      if (status !== 0) throw kafsim.failure(status);
    } else if (options.plan === undefined) {
      throw annotate(failure.error, report);
    } else if (status !== 0) {
      throw annotate(failure.error, `${kafsim.log.slice(logged).trim()}\n\n${report}`);
    } else {
      // A test may rightly fail when its producer is made to give up.
      call.note(kafsim.log.trim());
    }
  });
}

export function checkBody(caller: string, body: unknown): void {
  if (typeof body !== "function") throw new TypeError(`${caller} takes options and a function: ${caller}({}, body)`);
}

/** Runs a test and its cleanups, and returns the first failure. `onFailure` sees the cluster as that left it. */
export async function runOnce(
  cluster: LentCluster,
  timeoutMs: number | undefined,
  body: () => unknown,
  onFailure?: () => Promise<void>,
): Promise<Failure | undefined> {
  const failure = await within(timeoutMs, "the test", body);
  if (failure) await onFailure?.();
  const late = await within(timeoutMs, "a deferred cleanup", () => cluster.cleanUp());
  if (late && !failure) await onFailure?.();
  return failure ?? late;
}

/** Ends a cluster whose test the runner has given up on. */
export async function abandon(kafsim: Embedded, cluster: LentCluster | undefined): Promise<void> {
  await within(graceMs, "a deferred cleanup", () => cluster?.cleanUp());
  await kafsim.end();
}

/** JavaScript cannot end a function that hangs, so this only stops waiting for it. */
function within(ms: number | undefined, what: string, action: () => unknown): Promise<Failure | undefined> {
  if (ms === undefined) return failureOf(action);
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve({ error: new KafsimError(`${what} did not end within ${ms} ms`) }), ms);
    failureOf(action)
      .then(resolve)
      .finally(() => clearTimeout(timer));
  });
}

import { LentCluster } from "./cluster.js";
import { Embedded } from "./embedded.js";
import { KafsimError } from "./error.js";
import { type ExploreOptions, flags } from "./options.js";
import { testFunction } from "./runners.js";
import { abandon, checkBody, runOnce, type TestBody } from "./test.js";

/**
 * Makes a test function that runs `body` many times, each on a new cluster that does one thing which a well-run
 * Kafka does to its clients. It fails with the smallest plan that breaks `body`. Give the test a long timeout.
 */
export function explore<Args extends unknown[]>(
  options: ExploreOptions,
  body: TestBody<Args>,
): (...args: Args) => Promise<void> {
  checkBody("explore", body);
  return testFunction(async (call, args) => {
    const name = options.name ?? call.name;
    const kafsim = new Embedded(["explore", "--embedded", `--name=${name}`, ...flags(options)], name);
    let cluster: LentCluster | undefined;
    let runs = 0;
    call.onAbandoned = async () => {
      await abandon(kafsim, cluster);
      return `kafsim's search was cut short in run ${runs}. Give the test a longer timeout, or set "runs" or "for".`;
    };

    let line = await kafsim.next();
    for (; "bootstrap" in line; line = await kafsim.next()) {
      const current = new LentCluster(line, kafsim);
      cluster = current;
      runs++;
      kafsim.answer(await runOnce(current, line.timeoutMs, () => body(current, ...args)));
    }
    if ((await kafsim.end()) === 0) return call.note(line.text.trim());
    const recipes = (line.report.failures ?? []).map(
      ({ plan }) => `To replay it, change explore to withCluster, with the option plan: ${JSON.stringify(plan)}`,
    );
    throw new KafsimError([line.text.trim(), ...recipes].join("\n"));
  });
}

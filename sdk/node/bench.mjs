// Times a cluster for one test, beside a process that does nothing: node bench.mjs [ROUNDS]
// It needs lib, which check.sh builds, and KAFSIM_BIN.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { withCluster } from "kafsim";

const rounds = Number(process.argv[2] ?? 200);
const cases = {
  "a process that does nothing": () => once(spawn("true"), "close"),
  "1 broker": withCluster({}, (kafsim) => kafsim.health()),
  "3 brokers, a topic of 6 partitions": withCluster({ brokers: 3, topics: ["orders:6"] }, (kafsim) => kafsim.health()),
};

const times = Object.keys(cases).map(() => []);
for (let round = 0; round < rounds; round++) {
  for (const [i, run] of Object.values(cases).entries()) {
    const began = performance.now();
    await run();
    times[i].push(performance.now() - began);
  }
}
for (const [i, name] of Object.keys(cases).entries()) {
  const sorted = times[i].toSorted((a, b) => a - b);
  const at = (share) => sorted[Math.floor(share * rounds)].toFixed(1);
  console.log(`${name}: median ${at(0.5)} ms, 90th percentile ${at(0.9)} ms`);
}

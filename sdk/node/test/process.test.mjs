import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import * as esm from "kafsim";
import { connect, KafsimError, start, withCluster } from "kafsim";
import { finish, listens, node, tempDir, until } from "./helpers.mjs";

const starter = `require("kafsim").start().then((kafsim) => console.log(kafsim.url))`;
const firstLine = async (child) => (await once(createInterface(child.stdout), "line"))[0];

test("import and require give the same things", () => {
  assert.deepEqual({ ...esm }, { ...createRequire(import.meta.url)("kafsim") });
});

test("options become flags", async (t) => {
  const config = join(tempDir(t), "a b.yaml");
  writeFileSync(config, "seed: 7\n");
  const kafsim = await start({
    brokers: 3,
    topics: ["orders:6", "refunds"],
    settings: { "num.partitions": 4 },
    kafkaVersion: "3.9",
    config: pathToFileURL(config),
    users: { app: "se:cret" },
    port: undefined,
    args: ["--cluster-id", "MkU3OEVBNTcwNTJENDM2Qk"],
  });
  t.after(() => kafsim.stop());
  const status = await kafsim.status();
  assert.deepEqual([status.kafkaVersion, status.seed, status.clusterId], ["3.9", "7", "MkU3OEVBNTcwNTJENDM2Qk"]);
  assert.equal(status.listeners[0].protocol, "SASL_PLAINTEXT");
  assert.deepEqual(
    kafsim.brokers,
    status.brokers.map((broker) => broker.address),
  );
  assert.equal(kafsim.bootstrapServers, kafsim.env.KAFKA_BOOTSTRAP_SERVERS);
  assert.equal((await kafsim.topic("orders")).partitions.length, 6);
  assert.equal((await kafsim.topic("refunds")).partitions.length, 4);
});

test("a cluster that does not start gives kafsim's message", async () => {
  await assert.rejects(start({ settings: { "num.partitons": 2 } }), {
    name: "KafsimError",
    message: /num\.partitions/,
  });
  await assert.rejects(start({ borkers: 3 }), /--borkers/);
  await assert.rejects(start({ plan: "missing.yaml" }), /missing\.yaml/);
});

test("a missing binary is named", async () => {
  const wrong = await finish(node(["-e", starter], { KAFSIM_BIN: "./missing" }));
  assert.match(wrong.stderr, /cannot run \.\/missing, which KAFSIM_BIN names/);
  const none = await finish(node(["lib/cli.js"], { KAFSIM_BIN: "" }));
  assert.match(none.stderr, /^kafsim: kafsim has no binary for \w+-\w+\. .* set KAFSIM_BIN\.\n$/);
  assert.deepEqual([wrong.status, none.status], [1, 1]);
});

test("the application's KAFKA_ variables do not configure it", async () => {
  const script = `require("kafsim").start().then((k) => k.createTopic("a")).then((t) => console.log(t.partitions.length))`;
  const { stdout } = await finish(node(["-e", script], { KAFKA_NUM_PARTITIONS: "7", KAFKA_LISTENERS: "nonsense" }));
  assert.equal(stdout, "1\n");
});

test("stop runs every cleanup, the last first, while the cluster is up", async () => {
  const kafsim = await start();
  const calls = [];
  kafsim.defer(async () => calls.push((await kafsim.health()).status));
  kafsim.defer(() => assert.fail("cannot disconnect"));
  kafsim.defer(() => calls.push("last"));
  await assert.rejects(kafsim[Symbol.asyncDispose](), /cannot disconnect/);
  await assert.rejects(kafsim.stop(), /cannot disconnect/);
  kafsim.defer(() => calls.push("late"));
  assert.deepEqual(calls, ["last", "ok", "late"]);
  await assert.rejects(kafsim.health(), /GET \/healthz: no answer from kafsim/);
});

test("a forgotten cluster lets Node exit, and ends with it", async () => {
  const { stdout, status } = await finish(node(["-e", starter]));
  assert.equal(status, 0);
  await until(async () => !(await listens(stdout)));
});

test("a cluster ends when Node is killed", async () => {
  const child = node(["-e", `${starter}; setInterval(() => {}, 1000)`]);
  const url = await firstLine(child);
  assert.ok(await listens(url));
  child.kill("SIGKILL");
  await until(async () => !(await listens(url)));
});

test("a crash fails stop", async (t) => {
  const dir = tempDir(t);
  const script = `#!/bin/sh\n"${process.env.KAFSIM_BIN}" "$@"\necho panic: broken >&2\nexit 2\n`;
  writeFileSync(join(dir, "kafsim"), script, { mode: 0o755 });
  const stopper = `require("kafsim").start().then((kafsim) => kafsim.stop())`;
  const { stderr } = await finish(node(["-e", stopper], { KAFSIM_BIN: join(dir, "kafsim") }));
  assert.match(stderr, /KafsimError: panic: broken/);
});

test("fake timers and a replaced fetch do not stop it", async (t) => {
  t.mock.timers.enable();
  t.mock.method(globalThis, "fetch", assert.fail);
  await withCluster({}, async (kafsim) => assert.equal((await kafsim.health()).status, "ok"))();
});

test(
  "connect reaches a running cluster, with its token",
  withCluster({ args: ["--http-token=sesame"] }, async (kafsim) => {
    assert.equal((await kafsim.status()).brokers.length, 1);
    assert.equal((await connect(`${kafsim.url}/`, "sesame").status()).brokers.length, 1);
    await assert.rejects(connect(kafsim.url, "wrong").status(), { status: 401 });
    assert.throws(() => connect(""), /KAFSIM_URL/);
    assert.throws(() => connect(kafsim.bootstrapServers), KafsimError);
  }),
);

test("the command passes on arguments, input, status and signals", async () => {
  const run = node(["lib/cli.js", "run", "--", "sh", "-c", "cat; exit 7"]);
  run.stdin.end("some input");
  const { stdout, status } = await finish(run);
  assert.deepEqual([stdout, status], ["some input", 7]);

  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    const server = node(["lib/cli.js", "--embedded"]);
    const { http } = JSON.parse(await firstLine(server));
    server.kill(signal);
    assert.deepEqual(await once(server, "exit"), [0, null]);
    assert.equal(await listens(http), false);
  }
});

test("what has no effect gives a warning", async () => {
  const script = `require("kafsim").start({ settings: { "num.io.threads": 2 }, name: "mine" }).then(async (kafsim) => {
    await kafsim.addFault({ action: "hang", topic: "ordres" });
    await kafsim.stop();
  })`;
  const { stderr, status } = await finish(node(["-e", script]));
  assert.equal(status, 0);
  assert.match(stderr, /KafsimWarning: mine: .* no effect: "num.io.threads"/);
  assert.match(stderr, /KafsimWarning: mine: this fault never hit: .*ordres/);
});

test("no process is left when the command is killed", async () => {
  const run = node(["lib/cli.js", "run", "--", "sh", "-c", 'echo "$KAFSIM_URL"; exec sleep 1000']);
  const url = await firstLine(run);
  run.kill("SIGKILL");
  await once(run, "close"); // every process that shares its output has ended
  assert.equal(await listens(url), false);
});

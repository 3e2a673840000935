import assert from "node:assert/strict";
import { test } from "node:test";
import { start, withCluster } from "kafsim";

const thrownBy = (body) => withCluster({ topics: ["orders"] }, body)().then(assert.fail, (error) => error);

test("a failure keeps its error, and gets the events from before the cleanups", async () => {
  const error = await thrownBy(async (kafsim) => {
    kafsim.defer(() => kafsim.createTopic("afterwards"));
    kafsim.defer(() => assert.fail("a second error"));
    await kafsim.createTopic("refunds");
    assert.equal("$&", 2);
  });
  assert.deepEqual([error.code, error.actual], ["ERR_ASSERTION", "$&"]);
  assert.match(error.message, /audit has no findings\.\nkafsim's last events:\n.*refunds/s);
  assert.match(error.message, /^kafsim as Kafka 4\.3, seed \d+, 0 requests$/m);
  assert.doesNotMatch(error.message, /afterwards|second/);
  assert.ok(error.stack.includes(error.message));
});

test("whatever is thrown fails the test, with the report", async () => {
  for (const thrown of [
    undefined,
    "text",
    Object.freeze(new Error("frozen")),
    new Error(),
    AbortSignal.abort().reason,
  ]) {
    const error = await thrownBy(() => Promise.reject(thrown));
    assert.match(error.message, /last events/);
    assert.match(error.stack, /last events/);
    assert.ok(error === thrown || error.cause === thrown);
  }
});

test("a failed cleanup fails the test", async () => {
  const error = await thrownBy((kafsim) => kafsim.defer(() => assert.fail("cannot disconnect")));
  assert.match(error.message, /^cannot disconnect\n.*last events/s);
});

test("a report is short, and a client's names cannot drive the terminal", async (t) => {
  const kafsim = await start({ topics: Array.from({ length: 30 }, (_, i) => `t${i}`) });
  t.after(() => kafsim.stop());
  await kafsim.resetGroup("\x1b[2J\n", "latest", { topic: "t0" });
  const report = await kafsim.report();
  assert.match(report, /\\x1b\[2J\\x0a: Empty/);
  assert.doesNotMatch(report.replaceAll("\n", ""), /\p{Cc}/u);
  assert.equal(report.match(/^ {2}\d\d:/gm).length, 20);

  await kafsim.stop();
  await assert.rejects(kafsim.withReport(assert.fail), /^AssertionError.*Failed\n\nkafsim has no report/);
});

test(
  "reportOnFailure needs a test's context",
  withCluster({}, (kafsim) => {
    assert.throws(() => kafsim.reportOnFailure(), /in Jest, use withReport/);
  }),
);

test("a body in place of the options is refused at once", () => {
  assert.throws(() => withCluster(() => {}), /withCluster\(\{\}, body\)/);
});

test("a test cannot stop the cluster that it is given", async () => {
  assert.match((await thrownBy((kafsim) => kafsim.stop())).message, /^this cluster stops when its test ends/);
});

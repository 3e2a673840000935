import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { explore, start, withCluster } from "kafsim";
import { producer, tempDir } from "./helpers.mjs";

const topics = ["charges"];
const charge = (options) => async (kafsim) => {
  await (await producer(kafsim, options)).send({ topic: "charges", messages: [{ value: "12" }] });
  assert.equal((await kafsim.consume("charges")).length, 1);
};

function planFile(t, step) {
  const file = join(tempDir(t), "plan.yaml");
  writeFileSync(file, `version: 1\nsteps:\n- {do: ${step}, api: Produce, nth: 1}\n`);
  return file;
}

describe("exploring", { concurrency: true }, () => {
  test("a search finds a plan, which fails the mistake and passes the cure", async (t) => {
    const options = { topics, only: ["lost-response"], runs: 1, out: tempDir(t), name: "charges once" };
    const { message } = await explore(options, charge())().then(assert.fail, (error) => error);
    assert.match(message, /charges once fails when the answer to the first Produce.*2 !== 1/s);
    const plan = JSON.parse(message.match(/plan: (".*")$/)[1]);

    await assert.rejects(withCluster({ topics, plan }, charge())(), { actual: 2, message: /is lost.*last events/s });
    await withCluster({ topics, plan }, charge({ idempotent: true }))();
    await assert.rejects(withCluster({ topics, plan }, () => {})(), /never fired/);
    await assert.rejects((await start({ topics, plan })).stop(), /never fired/);
  });

  test("a correct test passes, and the summary is shown", async (t) => {
    const notes = [];
    const options = { topics, only: ["lost-response"], runs: 1, for: 600_000, out: tempDir(t) };
    await explore(options, charge({ idempotent: true }))({ diagnostic: (text) => notes.push(text) });
    assert.match(notes.join(), /1 plan/);
  });

  test("a write that is given up may fail a test, but must not be lost in silence", async (t) => {
    const plan = planFile(t, "give-up");
    await withCluster({ topics, plan }, charge())(t);
    const swallowing = (kafsim) => charge()(kafsim).catch(() => {});
    await assert.rejects(withCluster({ topics, plan }, swallowing)(), /A write to charges is lost/);
  });

  test("a test that fails or hangs with no disturbance is no search", async (t) => {
    const options = { topics, out: tempDir(t) };
    await assert.rejects(explore(options, () => assert.fail("always wrong"))(), /always wrong/);
    let cleaned = false;
    const hang = (kafsim) => new Promise(() => kafsim.defer(() => (cleaned = true)));
    await assert.rejects(explore({ ...options, timeout: 100 }, hang)(), /no disturbance/);
    assert.ok(cleaned);
  });

  test("wrong usage gives kafsim's message", async (t) => {
    await assert.rejects(explore({ only: ["lost-respones"], out: tempDir(t) }, charge())(), /lost-response/);
  });
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTopic, drain, eventually, randomName, readDistinct, write } from "./fixtures.ts";
import { router } from "./router.ts";
import { connect } from "./settings.ts";

test("a malformed order does not hold up the others", async (t) => {
  const incoming = await createTopic(randomName("incoming"));
  const accepted = await createTopic(randomName("accepted"));
  const deadLetters = await createTopic(randomName("dead-letters"));
  const orders = Array.from({ length: 250 }, () => randomName("order"));
  await write(incoming, orders.toSpliced(170, 0, "<html>"));

  const producer = connect(randomName("router")).producer();
  t.after(() => producer.disconnect());
  await eventually(() => producer.connect());
  await drain(randomName("router"), incoming, router(producer, accepted, deadLetters));
  assert.deepEqual(await readDistinct(accepted), new Set(orders));
});

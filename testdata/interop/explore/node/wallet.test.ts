import assert from "node:assert/strict";
import { test } from "node:test";
import { createTopic, drain, write } from "./fixtures.ts";
import { Wallet } from "./wallet.ts";

test("payments are credited", async () => {
  const payments = [500, 250, 125].map((cents, n) => JSON.stringify({ id: `payment-${n}`, cents }));
  await write(await createTopic("payments"), payments);
  const wallet = new Wallet();
  await drain("wallet", "payments", wallet.credit);
  assert.equal(wallet.cents, 875);
});

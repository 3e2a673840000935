import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { Kafka } from "kafkajs";

const kafka = new Kafka({ brokers: String(process.env.KAFKA_BOOTSTRAP_SERVERS).split(",") });

async function kafsim(path: string, body = {}): Promise<void> {
  const response = await fetch(process.env.KAFSIM_URL + path, { method: "POST", body: JSON.stringify(body) });
  assert.ok(response.ok, await response.text());
}

beforeEach(() => kafsim("/v1/reset"));

test("every order is handled", async (t) => {
  const handled: string[] = [];
  const consumer = kafka.consumer({ groupId: "billing", maxWaitTimeInMs: 100 });
  t.after(() => consumer.disconnect());
  await consumer.subscribe({ topic: "orders", fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void handled.push(String(message.value)) });

  await kafsim("/v1/topics/orders/records", { records: [{ value: "order 1" }, { value: "order 2" }] });
  await kafsim("/v1/groups/billing/wait", { lag: 0 });

  assert.deepEqual(handled, ["order 1", "order 2"]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTopic, randomName, readDistinct } from "./fixtures.ts";
import { announce } from "./shipments.ts";

test("every shipment is announced", async () => {
  const topic = await createTopic(randomName("shipments"));
  const shipments = Array.from({ length: 200 }, () => randomName("parcel"));
  await announce(topic, shipments);
  assert.deepEqual(await readDistinct(topic), new Set(shipments));
});

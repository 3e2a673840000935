// Sound Kafka code that the tests share.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import type { EachMessageHandler } from "kafkajs";
import { connect, memberSettings } from "./settings.ts";

const patience = 20_000;
const kafka = connect("test");
const admin = kafka.admin();
after(() => admin.disconnect());

export function randomName(prefix: string): string {
  return `${prefix}-${randomUUID()}`;
}

/** Repeats an attempt until it does not throw. */
export async function eventually<T>(attempt: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + patience;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(100);
    }
  }
}

export async function createTopic(topic: string): Promise<string> {
  const configEntries = [{ name: "min.insync.replicas", value: "2" }];
  const topics = [{ topic, numPartitions: 1, replicationFactor: 3, configEntries }];
  await eventually(() => admin.createTopics({ topics, waitForLeaders: false }));
  await endOffset(topic);
  return topic;
}

/** Stores each value at least once. */
export async function write(topic: string, values: string[]): Promise<void> {
  const producer = kafka.producer();
  await eventually(() => producer.connect());
  await eventually(() => producer.send({ topic, messages: values.map((value) => ({ value })) }));
  await producer.disconnect();
}

async function endOffset(topic: string): Promise<number> {
  return eventually(async () => Number((await admin.fetchTopicOffsets(topic))[0].high));
}

/** Gives a topic's messages to a handler until the group has committed them all. */
export async function drain(groupId: string, topic: string, eachMessage: EachMessageHandler): Promise<void> {
  const consumer = connect(groupId).consumer({ groupId, ...memberSettings });
  const end = await endOffset(topic);
  let crash: Error | undefined;
  consumer.on(consumer.events.CRASH, ({ payload }) => {
    if (!payload.restart) crash = payload.error;
  });
  try {
    await eventually(() => consumer.subscribe({ topic, fromBeginning: true }));
    await consumer.run({ eachMessage });
    await eventually(async () => {
      if (crash) return;
      const [{ partitions }] = await admin.fetchOffsets({ groupId, topics: [topic] });
      assert.ok(Math.max(Number(partitions[0].offset), 0) >= end, `${groupId} has not consumed ${topic}`);
    });
    assert.ifError(crash);
  } finally {
    await consumer.disconnect();
  }
}

export async function readDistinct(topic: string): Promise<Set<string>> {
  const values = new Set<string>();
  await drain(randomName("test"), topic, async ({ message }) => {
    values.add(String(message.value));
  });
  return values;
}

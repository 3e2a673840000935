// Jobs run with KafkaJS.

import { readFileSync } from "node:fs";
import type { Admin, Consumer, EachBatchPayload, Kafka, Producer, SASLOptions } from "kafkajs";
import library from "kafkajs";
import { describe, type Job, type Kinds, type Spec, type Values } from "./job.ts";

const { CompressionTypes, ConfigResourceTypes, Partitioners, logLevel } = library;
const createPartitioner = Partitioners.DefaultPartitioner;

function connect({ bootstrap, clientId, security }: Spec): Kafka {
  const read = (file: string) => (file ? readFileSync(file) : undefined);
  const { mechanism, user: username, password } = security;
  return new library.Kafka({
    brokers: bootstrap.split(","),
    clientId,
    logLevel: logLevel.WARN,
    logCreator: () => (entry) => console.error(JSON.stringify(entry.log)),
    ssl: security.caFile !== "" && {
      ca: read(security.caFile),
      cert: read(security.certFile),
      key: read(security.keyFile),
    },
    sasl: mechanism ? ({ mechanism: mechanism.toLowerCase(), username, password } as SASLOptions) : undefined,
  });
}

async function produce(job: Job): Promise<undefined> {
  const { topic, codec, idempotent, headers } = job.spec;
  const compression = codec === "gzip" ? CompressionTypes.GZIP : CompressionTypes.None;
  const producer = connect(job.spec).producer({ idempotent, createPartitioner });
  try {
    await producer.connect();
    await job.eachSend(async (records) => {
      const stored = await producer.send({ topic, compression, messages: records.map((r) => ({ ...r, headers })) });
      return new Map(stored.map((s) => [s.partition, Number(s.baseOffset)]));
    });
  } finally {
    await producer.disconnect();
  }
}

/** Runs a group member until the job stops, or rejects when the member crashes for good. */
async function runMember(job: Job, start: (consumer: Consumer) => Promise<void>): Promise<void> {
  const { topic, group, kind } = job.spec;
  const consumer = connect(job.spec).consumer({
    groupId: group,
    heartbeatInterval: 200,
    maxWaitTimeInMs: 200,
    retry: kind === "transform" ? { retries: 0, restartOnFailure: async () => false } : undefined,
  });
  const crashed = new Promise<Error>((resolve) => {
    consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || resolve(payload.error));
  });
  try {
    await consumer.connect();
    await consumer.subscribe({ topic, fromBeginning: true });
    await start(consumer);
    const error = await Promise.race([job.stopped, crashed]);
    if (error) throw error;
  } finally {
    await consumer.disconnect();
  }
}

async function consume(job: Job): Promise<undefined> {
  await runMember(job, (consumer) =>
    consumer.run({
      eachMessage: async ({ partition, message: { offset, key, value, headers } }) => {
        const values = Object.fromEntries(Object.entries(headers ?? {}).map(([name, text]) => [name, String(text)]));
        job.emit("received", { partition, offset: Number(offset), key: String(key), value: String(value), values });
      },
    }),
  );
}

/** After any error, new clients settle the open transaction and resume from the committed offsets. */
async function transform(job: Job): Promise<undefined> {
  while (job.running) {
    const producer = connect(job.spec).producer({
      transactionalId: job.spec.group,
      maxInFlightRequests: 1,
      idempotent: true,
      createPartitioner,
    });
    try {
      await producer.connect();
      // KafkaJS fences its predecessor only when it begins a transaction, and offsets must be read after that.
      await (await producer.transaction()).abort();
      await runMember(job, (consumer) =>
        consumer.run({ autoCommit: false, eachBatch: (payload) => copy(job.spec, producer, payload) }),
      );
    } catch (error) {
      job.emit("warning", { error: describe(error) });
    } finally {
      await producer.disconnect();
    }
  }
}

async function copy({ output, group }: Spec, producer: Producer, { batch }: EachBatchPayload): Promise<void> {
  const { topic, partition } = batch;
  const transaction = await producer.transaction();
  await transaction.send({
    topic: output,
    messages: batch.messages.map(({ key, value }) => ({ partition, key, value })),
  });
  const offset = String(Number(batch.lastOffset()) + 1);
  await transaction.sendOffsets({ consumerGroupId: group, topics: [{ topic, partitions: [{ partition, offset }] }] });
  await transaction.commit();
}

async function call(client: Admin, { call, topic, group, partitions, retention }: Spec): Promise<Values | undefined> {
  const resource = { type: ConfigResourceTypes.TOPIC, name: topic };
  switch (call) {
    case "create-topic":
      if (await client.createTopics({ topics: [{ topic, numPartitions: partitions, replicationFactor: 3 }] })) return;
      throw new Error("the topic already exists");
    case "add-partitions":
      await client.createPartitions({ topicPartitions: [{ topic, count: partitions }] });
      return;
    case "describe-topic": {
      const { topics } = await client.fetchTopicMetadata({ topics: [topic] });
      return Object.fromEntries(topics[0].partitions.map((p) => [p.partitionId, String(p.leader)]));
    }
    case "set-retention": {
      const configEntries = [{ name: "retention.ms", value: retention }];
      await client.alterConfigs({ validateOnly: false, resources: [{ ...resource, configEntries }] });
      return;
    }
    case "topic-config": {
      const { resources } = await client.describeConfigs({ includeSynonyms: true, resources: [resource] });
      return Object.fromEntries(resources[0].configEntries.map((entry) => [entry.configName, entry.configValue]));
    }
    case "list-groups":
      return Object.fromEntries((await client.listGroups()).groups.map((listed) => [listed.groupId, ""]));
    case "group-offsets": {
      const [offsets] = await client.fetchOffsets({ groupId: group, topics: [topic] });
      return Object.fromEntries(offsets.partitions.map((p) => [p.partition, p.offset]));
    }
    case "delete-topic":
      await client.deleteTopics({ topics: [topic] });
  }
}

async function admin(job: Job): Promise<Values | undefined> {
  const client = connect(job.spec).admin();
  try {
    await client.connect();
    return await call(client, job.spec);
  } finally {
    await client.disconnect();
  }
}

export const kafkajs: Kinds = { producer: produce, consumer: consume, transform, admin };

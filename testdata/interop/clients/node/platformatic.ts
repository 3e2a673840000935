// Jobs run with @platformatic/kafka.

import {
  Admin,
  ConfigResourceTypes,
  Consumer,
  type ConsumerGroupOptions,
  type GroupOptions,
  IncrementalAlterConfigOperationTypes,
  ProduceAcks,
  Producer,
  stringDeserializers,
  stringSerializers,
} from "@platformatic/kafka";
import type { Job, Kinds, Spec, Values } from "./job.ts";

function connection({ bootstrap, clientId }: Spec): { clientId: string; bootstrapBrokers: string[] } {
  return { clientId, bootstrapBrokers: bootstrap.split(",") };
}

async function produce(job: Job): Promise<undefined> {
  const { topic, codec, idempotent, headers } = job.spec;
  const producer = new Producer({
    ...connection(job.spec),
    serializers: stringSerializers,
    compression: codec,
    idempotent,
  });
  try {
    await job.eachSend(async (records) => {
      const messages = records.map(({ partition, key, value }) => ({ topic, partition, key, value, headers }));
      const { offsets } = await producer.send({ messages, acks: ProduceAcks.ALL });
      return new Map(offsets?.map((stored) => [stored.partition, Number(stored.offset)]));
    });
  } finally {
    await producer.close();
  }
}

const protocols: Record<string, GroupOptions | ConsumerGroupOptions> = {
  eager: { heartbeatInterval: 200 },
  cooperative: { heartbeatInterval: 200, protocols: [{ name: "cooperative-sticky", version: 3 }] },
  kip848: { groupProtocol: "consumer" },
};

/** This client goes on delivering records of partitions that a rebalance is taking, or has taken, away. */
function ownership(consumer: Consumer<string, string, string, string>, spec: Spec): (partition: number) => boolean {
  let rejoining = false; // after a classic join it reads again from the committed offsets
  consumer.on("consumer:group:rebalance", () => {
    rejoining = spec.protocol !== "kip848";
  });
  consumer.on("consumer:group:join", () => {
    rejoining = false;
  });
  return (partition) => !rejoining && (consumer.assignments ?? []).some((a) => a.partitions.includes(partition));
}

async function consume(job: Job): Promise<undefined> {
  const consumer = new Consumer({
    ...connection(job.spec),
    ...protocols[job.spec.protocol],
    groupId: job.spec.group,
    deserializers: stringDeserializers,
    maxWaitTime: 200,
    autocommit: false,
  });
  const owns = ownership(consumer, job.spec);
  try {
    const stream = await consumer.consume({ topics: [job.spec.topic], mode: "committed", fallbackMode: "earliest" });
    void job.stopped.then(() => stream.close());
    for await (const { partition, offset, key, value, headers, commit } of stream) {
      if (!owns(partition)) continue;
      job.emit("received", { partition, offset: Number(offset), key, value, values: Object.fromEntries(headers) });
      await commit();
    }
  } finally {
    await consumer.close(true);
  }
}

async function call(client: Admin, { call, topic, group, partitions, retention }: Spec): Promise<Values | undefined> {
  const resource = { resourceType: ConfigResourceTypes.TOPIC, resourceName: topic };
  switch (call) {
    case "create-topic":
      await client.createTopics({ topics: [topic], partitions, replicas: 3 });
      return;
    case "add-partitions":
      await client.createPartitions({ topics: [{ name: topic, count: partitions, assignments: null }] });
      return;
    case "describe-topic": {
      const described = (await client.metadata({ topics: [topic] })).topics.get(topic);
      return Object.fromEntries(described?.partitions.map((p, index) => [index, String(p.leader)]) ?? []);
    }
    case "set-retention": {
      const configs = [
        { name: "retention.ms", value: retention, configOperation: IncrementalAlterConfigOperationTypes.SET },
      ];
      await client.incrementalAlterConfigs({ resources: [{ ...resource, configs }] });
      return;
    }
    case "topic-config": {
      const [described] = await client.describeConfigs({ resources: [resource] });
      return Object.fromEntries(described.configs.map((entry) => [entry.name, entry.value ?? ""]));
    }
    case "list-groups":
      return Object.fromEntries([...(await client.listGroups()).keys()].map((id) => [id, ""]));
    case "group-offsets": {
      const [{ topics }] = await client.listConsumerGroupOffsets({ groups: [group] });
      return Object.fromEntries(topics[0].partitions.map((p) => [p.partitionIndex, String(p.committedOffset)]));
    }
    case "delete-topic":
      await client.deleteTopics({ topics: [topic] });
  }
}

async function admin(job: Job): Promise<Values | undefined> {
  const client = new Admin(connection(job.spec));
  try {
    return await call(client, job.spec);
  } finally {
    await client.close();
  }
}

export const platformatic: Kinds = { producer: produce, consumer: consume, admin };

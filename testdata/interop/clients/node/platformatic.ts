// Jobs run with @platformatic/kafka.

import {
  Admin,
  ConfigResourceTypes,
  Consumer,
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
    acks: ProduceAcks.ALL,
    compression: codec,
    idempotent,
  });
  try {
    await job.eachSend(async (records) => {
      const messages = records.map(({ partition, key, value }) => ({ topic, partition, key, value, headers }));
      const { offsets } = await producer.send({ messages });
      return new Map(offsets?.map((stored) => [stored.partition, Number(stored.offset)]));
    });
  } finally {
    await producer.close();
  }
}

async function consume(job: Job): Promise<undefined> {
  const consumer = new Consumer({
    ...connection(job.spec),
    ...(job.spec.protocol === "kip848" ? { groupProtocol: "consumer" as const } : { heartbeatInterval: 200 }),
    groupId: job.spec.group,
    deserializers: stringDeserializers,
    maxWaitTime: 200,
    autocommit: false,
  });
  try {
    const stream = await consumer.consume({ topics: [job.spec.topic], mode: "committed", fallbackMode: "earliest" });
    void job.stopped.then(() => stream.close());
    for await (const { partition, offset, key, value, headers, commit } of stream) {
      // Under KIP-848 this client hands over a fetch that was in flight when its partition was revoked.
      if (!consumer.assignments?.some((owned) => owned.partitions.includes(partition))) continue;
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

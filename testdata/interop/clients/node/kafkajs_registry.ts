// KafkaJS's client of the schema registry.

import { SchemaRegistry, SchemaType } from "@kafkajs/confluent-schema-registry";
import type { Job, Kinds, Serde } from "./job.ts";

function connect({ url, password }: Serde): SchemaRegistry {
  return new SchemaRegistry({ host: url, auth: { username: "user", password } });
}

async function serialize({ spec: { topic, serde } }: Job) {
  const registry = connect(serde);
  const { schema, references } = serde;
  const { id } = await registry.register(
    { type: SchemaType[serde.type], schema, references },
    { subject: `${topic}-value` },
  );
  return { payload: (await registry.encode(id, JSON.parse(serde.value))).toString("base64") };
}

async function deserialize({ spec: { serde } }: Job) {
  return { value: JSON.stringify(await connect(serde).decode(Buffer.from(serde.payload, "base64"))) };
}

export const kinds: Kinds = { serialize, deserialize };

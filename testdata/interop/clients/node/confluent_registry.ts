// Confluent's serializers, with the schema registry.

import {
  createFileRegistry,
  createMutableRegistry,
  type DescMessage,
  fromBinary,
  fromJsonString,
} from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import * as confluent from "@confluentinc/schemaregistry";
import type { Job, Kinds, Serde } from "./job.ts";

const HEADER = "__value_schema_id";
const { VALUE } = confluent.SerdeType;

function connect({ url, password }: Serde): confluent.SchemaRegistryClient {
  return new confluent.SchemaRegistryClient({
    baseURLs: [url],
    basicAuthCredentials: { credentialsSource: "USER_INFO", userInfo: `user:${password}` },
  });
}

function messageType({ descriptors, message }: Serde): DescMessage {
  const files = fromBinary(FileDescriptorSetSchema, Buffer.from(descriptors, "base64"));
  const type = createFileRegistry(files).getMessage(message);
  if (!type) throw new Error(`there is no message ${message}`);
  return type;
}

async function serialize({ spec: { topic, serde } }: Job) {
  const client = connect(serde);
  const headers: Record<string, Buffer> = {};
  const schemaIdSerializer = serde.inHeader ? confluent.HeaderSchemaIdSerializer : undefined;
  let payload: Buffer;
  if (serde.type === "PROTOBUF") {
    const type = messageType(serde);
    const config = { autoRegisterSchemas: true, registry: createMutableRegistry(type), schemaIdSerializer };
    const serializer = new confluent.ProtobufSerializer(client, VALUE, config);
    payload = await serializer.serialize(topic, fromJsonString(type, serde.value), headers);
  } else {
    const { type: schemaType, schema, references } = serde;
    await client.register(`${topic}-value`, { schemaType, schema, references });
    const Serializer = serde.type === "AVRO" ? confluent.AvroSerializer : confluent.JsonSerializer;
    const serializer = new Serializer(client, VALUE, { useLatestVersion: true, validate: true, schemaIdSerializer });
    payload = await serializer.serialize(topic, JSON.parse(serde.value), headers);
  }
  return { payload: payload.toString("base64"), header: headers[HEADER]?.toString("base64") ?? "" };
}

async function deserialize({ spec: { topic, serde } }: Job) {
  const Deserializer = {
    AVRO: confluent.AvroDeserializer,
    JSON: confluent.JsonDeserializer,
    PROTOBUF: confluent.ProtobufDeserializer,
  }[serde.type];
  const headers = serde.header ? { [HEADER]: Buffer.from(serde.header, "base64") } : {};
  const deserializer = new Deserializer(connect(serde), VALUE, {});
  const value = await deserializer.deserialize(topic, Buffer.from(serde.payload, "base64"), headers);
  return { value: JSON.stringify(value, (name, field) => (name === "$typeName" ? undefined : field)) };
}

export const kinds: Kinds = { serialize, deserialize };

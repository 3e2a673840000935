package io.github.kafsim;

/** The language of a schema. JSON is JSON Schema. */
public enum SchemaType {
  AVRO,
  PROTOBUF,
  JSON
}

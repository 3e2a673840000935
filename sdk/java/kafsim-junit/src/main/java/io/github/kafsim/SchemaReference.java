package io.github.kafsim;

import java.util.Map;

/**
 * Another schema that a schema uses.
 * @param name an Avro full name, an import path or a $ref
 */
public record SchemaReference(String name, String subject, int version) {
  static SchemaReference read(Object json) {
    Map<?, ?> fields = (Map<?, ?>) json;
    return new SchemaReference(Wire.asString(fields.get("name")), Wire.asString(fields.get("subject")), Wire.asInt(fields.get("version")));
  }

  Map<String, Object> fields() {
    return Map.of("name", name, "subject", subject, "version", version);
  }
}

package io.github.kafsim;

import java.util.List;
import java.util.Map;

/**
 * One version of a subject.
 * @param schema the schema's text
 */
public record SchemaVersion(String subject, int version, int id, SchemaType type, String schema, List<SchemaReference> references) {
  static SchemaVersion read(Object json) {
    Map<?, ?> fields = (Map<?, ?>) json;
    return new SchemaVersion(
        Wire.asString(fields.get("subject")),
        Wire.asInt(fields.get("version")),
        Wire.asInt(fields.get("id")),
        fields.get("schemaType") instanceof String type ? SchemaType.valueOf(type) : SchemaType.AVRO,
        Wire.asString(fields.get("schema")),
        Wire.asList(fields.get("references"), SchemaReference::read));
  }
}

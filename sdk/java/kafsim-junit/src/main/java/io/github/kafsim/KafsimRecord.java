package io.github.kafsim;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A record, to produce or as consumed. It is immutable. A null key or value is Kafka's null, and text is UTF-8. */
public final class KafsimRecord {
  private final Map<String, Object> fields;

  private KafsimRecord(Map<String, Object> fields) {
    this.fields = fields;
  }

  /** A record with no key. */
  public static KafsimRecord of(String value) {
    return of(null, value);
  }

  public static KafsimRecord of(String key, String value) {
    return ofBytes(utf8(key), utf8(value));
  }

  public static KafsimRecord ofBytes(byte[] key, byte[] value) {
    Map<String, Object> fields = new LinkedHashMap<>();
    putBytes(fields, "key", key);
    putBytes(fields, "value", value);
    return new KafsimRecord(fields);
  }

  static KafsimRecord read(Object json) {
    return new KafsimRecord(Wire.asMap(json, Wire::asAny));
  }

  public KafsimRecord withHeader(String name, String value) {
    return withHeaderBytes(name, utf8(value));
  }

  public KafsimRecord withHeaderBytes(String name, byte[] value) {
    Map<String, Object> header = new LinkedHashMap<>(Map.of("key", name));
    putBytes(header, "value", value);
    List<Object> headers = new ArrayList<>(Wire.asList(fields.get("headers"), Wire::asAny));
    headers.add(header);
    return with("headers", headers);
  }

  /** Without it, the partition is the one that the Java client would choose. */
  public KafsimRecord withPartition(int partition) {
    return with("partition", (long) partition);
  }

  public KafsimRecord withTimestamp(Instant timestamp) {
    return with("timestamp", timestamp.toEpochMilli());
  }

  public String key() {
    return text(keyBytes());
  }

  public String value() {
    return text(valueBytes());
  }

  public byte[] keyBytes() {
    return bytes(fields, "key");
  }

  public byte[] valueBytes() {
    return bytes(fields, "value");
  }

  /** The headers, in order. A name may repeat. */
  public List<Header> headers() {
    return Wire.asList(fields.get("headers"), json -> new Header((Map<?, ?>) json));
  }

  /** The text of the last header with this name, or null. */
  public String header(String name) {
    return headers().stream().filter(header -> header.name().equals(name)).reduce((a, b) -> b).map(Header::value).orElse(null);
  }

  /** It is -1 until the record has one. */
  public int partition() {
    return Wire.asInt(fields.getOrDefault("partition", -1L));
  }

  /** It is -1 unless the record was consumed. */
  public long offset() {
    return Wire.asLong(fields.getOrDefault("offset", -1L));
  }

  /** It is null if the record has none. */
  public Instant timestamp() {
    return fields.get("timestamp") instanceof Long millis ? Instant.ofEpochMilli(millis) : null;
  }

  /** With {@link ConsumeOptions#decode}, the key as a Map, List, String, Boolean, Long or BigDecimal; otherwise null. */
  public Object decodedKey() {
    return fields.get("decodedKey");
  }

  /** As {@link #decodedKey}, for the value. */
  public Object decodedValue() {
    return fields.get("decodedValue");
  }

  /** With {@link ConsumeOptions#decode}, the schema that the key names; otherwise null. */
  public RecordSchema keySchema() {
    return schema("keySchema");
  }

  /** As {@link #keySchema}, for the value. */
  public RecordSchema valueSchema() {
    return schema("valueSchema");
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof KafsimRecord record && fields.equals(record.fields);
  }

  @Override
  public int hashCode() {
    return fields.hashCode();
  }

  /** The record as a line of {@code kafsim consume --json}. */
  @Override
  public String toString() {
    return Json.write(fields);
  }

  Map<String, Object> fields() {
    return fields;
  }

  private RecordSchema schema(String name) {
    return fields.get(name) == null ? null : RecordSchema.read(fields.get(name));
  }

  private KafsimRecord with(String name, Object value) {
    Map<String, Object> copy = new LinkedHashMap<>(fields);
    copy.put(name, value);
    return new KafsimRecord(copy);
  }

  private static void putBytes(Map<String, Object> fields, String name, byte[] bytes) {
    String text = text(bytes);
    if (text == null || text.indexOf('\uFFFD') < 0) { // which stands for bytes that are not UTF-8
      fields.put(name, text);
    } else {
      fields.put(name + "Base64", Base64.getEncoder().encodeToString(bytes));
    }
  }

  private static byte[] bytes(Map<?, ?> fields, String name) {
    Object encoded = fields.get(name + "Base64");
    return encoded == null ? utf8((String) fields.get(name)) : Wire.asBytes(encoded);
  }

  private static byte[] utf8(String text) {
    return text == null ? null : text.getBytes(UTF_8);
  }

  private static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, UTF_8);
  }

  /** One header. Its value may be null. */
  public static final class Header {
    private final Map<?, ?> fields;

    private Header(Map<?, ?> fields) {
      this.fields = fields;
    }

    public String name() {
      return (String) fields.get("key");
    }

    public String value() {
      return text(valueBytes());
    }

    public byte[] valueBytes() {
      return bytes(fields, "value");
    }

    @Override
    public String toString() {
      return name() + "=" + value();
    }
  }
}

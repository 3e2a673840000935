package io.github.kafsim;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Converts between Java's types and parsed JSON. An answer leaves out what is zero or empty, so null reads as that. */
final class Wire {
  private static final Pattern DURATION_PART = Pattern.compile("([0-9.]+)([^0-9.]+)");
  private static final Map<String, Long> NANOS = Map.of(
      "ns", 1L, "µs", 1_000L, "ms", 1_000_000L, "s", 1_000_000_000L,
      "m", 60_000_000_000L, "h", 3_600_000_000_000L, "d", 86_400_000_000_000L);

  private Wire() {}

  /** Returns what {@link Json#write} takes. */
  static Object encode(Object value) {
    if (value instanceof Duration duration) {
      return duration.toNanos() + "ns";
    } else if (value instanceof Enum<?> choice) {
      return choice.name().toLowerCase(Locale.ROOT).replace('_', '-');
    } else if (value instanceof KafsimRecord record) {
      return record.fields();
    } else if (value instanceof byte[] bytes) {
      return Base64.getEncoder().encodeToString(bytes);
    } else if (value instanceof Instant) {
      return value.toString();
    } else if (value instanceof Object[] array) {
      return encode(Arrays.asList(array));
    } else if (value instanceof Collection<?> list) {
      return list.stream().map(Wire::encode).toList();
    }
    return value;
  }

  static Object asAny(Object json) {
    return json;
  }

  static String asString(Object json) {
    return json == null ? "" : (String) json;
  }

  static boolean asBoolean(Object json) {
    return Boolean.TRUE.equals(json);
  }

  static int asInt(Object json) {
    return Math.toIntExact(asLong(json));
  }

  static long asLong(Object json) {
    return json == null ? 0 : ((Number) json).longValue();
  }

  static double asDouble(Object json) {
    return json == null ? 0 : ((Number) json).doubleValue();
  }

  static byte[] asBytes(Object json) {
    return Base64.getDecoder().decode(asString(json));
  }

  static Instant asInstant(Object json) {
    return json == null ? null : OffsetDateTime.parse((String) json).toInstant();
  }

  /** Reads text such as 1m30.5s. */
  static Duration asDuration(Object json) {
    Duration total = Duration.ZERO;
    for (Matcher part = DURATION_PART.matcher(asString(json)); part.find();) {
      total = total.plusNanos(new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(NANOS.get(part.group(2)))).longValue());
    }
    return asString(json).startsWith("-") ? total.negated() : total;
  }

  static <T> List<T> asList(Object json, Function<Object, T> item) {
    return json == null ? List.of() : ((List<?>) json).stream().map(item).toList();
  }

  static <T> Map<String, T> asMap(Object json, Function<Object, T> item) {
    Map<String, T> map = new LinkedHashMap<>();
    if (json != null) {
      ((Map<?, ?>) json).forEach((name, value) -> map.put((String) name, item.apply(value)));
    }
    return Collections.unmodifiableMap(map);
  }
}

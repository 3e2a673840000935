package io.github.kafsim;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Reads and writes JSON as Map, List, String, Boolean, Long, BigDecimal and null, so that the jar needs no library. */
final class Json {
  private final String text;
  private int at;

  private Json(String text) {
    this.text = text;
  }

  static Object parse(String text) {
    Json reader = new Json(text);
    try {
      Object value = reader.value();
      if (!text.substring(reader.at).isBlank()) {
        throw new IllegalArgumentException("there is text after the value");
      }
      return value;
    } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
      throw new KafsimException("expected kafsim's JSON, and got: " + text.substring(0, Math.min(text.length(), 200)), e);
    }
  }

  static String write(Object value) {
    if (value instanceof Map<?, ?> map) {
      StringJoiner out = new StringJoiner(",", "{", "}");
      map.forEach((name, item) -> out.add(quote(name.toString()) + ":" + write(item)));
      return out.toString();
    }
    if (value instanceof Collection<?> list) {
      StringJoiner out = new StringJoiner(",", "[", "]");
      list.forEach(item -> out.add(write(item)));
      return out.toString();
    }
    return value instanceof String string ? quote(string) : String.valueOf(value);
  }

  private static String quote(String string) {
    StringBuilder out = new StringBuilder("\"");
    for (char c : string.toCharArray()) {
      if (c < ' ' || c == '"' || c == '\\') {
        out.append(c < 0x10 ? "\\u000" : "\\u00").append(Integer.toHexString(c));
      } else {
        out.append(c);
      }
    }
    return out.append('"').toString();
  }

  private Object value() {
    if (take('{')) {
      Map<String, Object> fields = new LinkedHashMap<>();
      items('}', () -> {
        expect('"');
        String name = string();
        expect(':');
        fields.put(name, value());
      });
      return fields;
    }
    if (take('[')) {
      List<Object> list = new ArrayList<>();
      items(']', () -> list.add(value()));
      return list;
    }
    return take('"') ? string() : word();
  }

  private void items(char end, Runnable item) {
    if (take(end)) {
      return;
    }
    do {
      item.run();
    } while (take(','));
    expect(end);
  }

  private Object word() {
    int start = at;
    while (at < text.length() && ",]} \t\r\n".indexOf(text.charAt(at)) < 0) {
      at++;
    }
    String word = text.substring(start, at);
    return switch (word) {
      case "null" -> null;
      case "true" -> true;
      case "false" -> false;
      default -> number(new BigDecimal(word));
    };
  }

  private static Object number(BigDecimal number) {
    boolean whole = number.scale() == 0 && number.unscaledValue().bitLength() < Long.SIZE;
    return whole ? Long.valueOf(number.longValue()) : number;
  }

  /** Reads on from after the opening quote. */
  private String string() {
    StringBuilder out = new StringBuilder();
    for (char c = text.charAt(at++); c != '"'; c = text.charAt(at++)) {
      out.append(c == '\\' ? escape() : c);
    }
    return out.toString();
  }

  private char escape() {
    char c = text.charAt(at++);
    if (c != 'u') {
      return "\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(c));
    }
    at += 4;
    return (char) Integer.parseInt(text, at - 4, at, 16);
  }

  private boolean take(char c) {
    while (Character.isWhitespace(text.charAt(at))) {
      at++;
    }
    boolean found = text.charAt(at) == c;
    at += found ? 1 : 0;
    return found;
  }

  private void expect(char c) {
    if (!take(c)) {
      throw new IllegalArgumentException("expected " + c + " at " + at);
    }
  }
}

package io.github.kafsim;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;

/** One call of the control API. */
final class Request {
  final String method;
  final Map<String, Object> body = new LinkedHashMap<>();
  final Map<String, Object> query = new LinkedHashMap<>();
  private String path;

  Request(String method, String path) {
    this.method = method;
    this.path = path;
  }

  Request path(String name, Object value) {
    // A group may be named "..", which a server would resolve.
    path = path.replace("{" + name + "}", escape(Objects.requireNonNull(value, name)).replace(".", "%2E"));
    return this;
  }

  Request query(String name, Object value) {
    query.put(name, Wire.encode(Objects.requireNonNull(value, name)));
    return this;
  }

  Request body(String name, Object value) {
    body.put(name, Wire.encode(Objects.requireNonNull(value, name)));
    return this;
  }

  String target() {
    return query.isEmpty() ? path : path + "?" + form(query);
  }

  /** Writes a query or a form, in which a list repeats its name. */
  static String form(Map<String, ?> values) {
    StringJoiner out = new StringJoiner("&");
    values.forEach((name, value) -> {
      List<?> items = value instanceof List<?> list ? list : List.of(value);
      items.forEach(item -> out.add(name + "=" + escape(item)));
    });
    return out.toString();
  }

  static String escape(Object value) {
    return URLEncoder.encode(value.toString(), UTF_8).replace("+", "%20");
  }
}

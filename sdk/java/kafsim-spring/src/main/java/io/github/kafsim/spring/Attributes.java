package io.github.kafsim.spring;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.function.UnaryOperator;
import org.springframework.core.io.DefaultResourceLoader;

/** Reads an {@link EmbeddedKafsim}, with a function that resolves its placeholders. */
record Attributes(EmbeddedKafsim annotation, UnaryOperator<String> resolve) {
  private static final String UTF8_BOM = "\u00EF\u00BB\u00BF";

  EmbeddedKafsimBroker start(Class<?> testClass) {
    EmbeddedKafsimBroker broker = new EmbeddedKafsimBroker(annotation.count(), annotation.partitions(), resolved(annotation.topics()))
        .brokerProperties(fromLocation())
        .adminTimeout(annotation.adminTimeout())
        .args(resolved(annotation.args()))
        .name(testClass.getName());
    for (String text : resolved(annotation.brokerProperties())) {
      broker.brokerProperties(parse(text));
    }
    if (!Arrays.equals(annotation.ports(), new int[] {0})) {
      broker.kafkaPorts(annotation.ports());
    }
    if (!annotation.bootstrapServersProperty().isBlank()) {
      broker.brokerListProperty(annotation.bootstrapServersProperty());
    }
    broker.afterPropertiesSet();
    return broker;
  }

  private String[] resolved(String[] texts) {
    return Arrays.stream(texts).map(resolve).toArray(String[]::new);
  }

  private Map<String, String> fromLocation() {
    if (annotation.brokerPropertiesLocation().isBlank()) {
      return Map.of();
    }
    String location = resolve.apply(annotation.brokerPropertiesLocation());
    try {
      String text = new DefaultResourceLoader().getResource(location).getContentAsString(StandardCharsets.ISO_8859_1);
      Map<String, String> settings = parse(text.startsWith(UTF8_BOM) ? text.substring(UTF8_BOM.length()) : text);
      settings.replaceAll((name, value) -> resolve.apply(value));
      return settings;
    } catch (IOException e) {
      throw new IllegalStateException("cannot read the brokerPropertiesLocation " + location + ": " + e.getMessage(), e);
    }
  }

  private static Map<String, String> parse(String text) {
    Properties properties = new Properties();
    try {
      properties.load(new StringReader(text));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Map<String, String> settings = new HashMap<>();
    properties.forEach((name, value) -> settings.put((String) name, (String) value));
    return settings;
  }
}

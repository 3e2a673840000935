package io.github.kafsim;

import static io.github.kafsim.Support.refused;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonTest {
  @Test
  void readsEveryKindOfValue() {
    assertEquals(
        Map.of("a", Arrays.asList(null, true, false, Long.MIN_VALUE, new BigDecimal("9223372036854775808"), new BigDecimal("1.5e-7")),
            "b", Map.of(), "c", List.of(), "d", "\"\\/\b\f\n\r\té😀"),
        Json.parse("""
            { "a": [null, true, false, -9223372036854775808, 9223372036854775808, 1.5e-7], "b": { }, "c": [ ],
              "d": "\\"\\\\\\/\\b\\f\\n\\r\\t\\u00e9\\ud83d\\ude00" }
            """));
  }

  @Test
  void writesOneLine() {
    assertEquals("{\"a\":[\"\\u000a\\u0022\\u005cé\",1,null]}", Json.write(Map.of("a", Arrays.asList("\n\"\\é", 1, null))));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "<html>", "{\"a\":1", "{\"a\" 1}", "[1,]", "\"\\x\"", "\"\\u12", "1 2"})
  void quotesWhatIsNotJson(String text) {
    refused(0, "and got: " + text, () -> Json.parse(text));
  }

  @ParameterizedTest
  @CsvSource({"0s,PT0S", "250µs,PT0.00025S", "1.5ms,PT0.0015S", "1h2m3.000000004s,PT1H2M3.000000004S", "7d,P7D", "-1m30s,-PT90S"})
  void readsDurations(String text, Duration want) {
    assertEquals(want, Wire.asDuration(text));
  }
}

package io.github.kafsim;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.function.Executable;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

final class Support {
  private Support() {}

  /** Runs a user's test classes, four tests at a time. */
  static TestExecutionSummary run(Class<?>... classes) {
    var listener = new SummaryGeneratingListener();
    LauncherFactory.create().execute(LauncherDiscoveryRequestBuilder.request()
        .selectors(Arrays.stream(classes).map(DiscoverySelectors::selectClass).toList())
        .configurationParameters(Map.of(
            "junit.jupiter.execution.parallel.enabled", "true",
            "junit.jupiter.execution.parallel.mode.default", "concurrent",
            "junit.jupiter.execution.parallel.config.strategy", "fixed",
            "junit.jupiter.execution.parallel.config.fixed.parallelism", "4"))
        .build(), listener);
    return listener.getSummary();
  }

  static long passes(Class<?>... classes) {
    TestExecutionSummary summary = run(classes);
    if (summary.getTotalFailureCount() > 0) {
      throw new AssertionError(summary.getFailures().get(0).getException());
    }
    return summary.getTestsSucceededCount();
  }

  /** Returns the one failure as a runner prints it. */
  static String failure(Class<?> tests) {
    TestExecutionSummary summary = run(tests);
    StringWriter text = new StringWriter();
    summary.getFailures().forEach(failure -> failure.getException().printStackTrace(new PrintWriter(text)));
    assertEquals(1, summary.getTotalFailureCount(), text.toString());
    return text.toString();
  }

  static void contains(String text, String... parts) {
    for (String part : parts) {
      assertTrue(text.contains(part), () -> part + " is missing from:\n" + text);
    }
  }

  static void refused(int status, String reason, Executable call) {
    KafsimException refusal = assertThrows(KafsimException.class, call);
    contains(refusal.getMessage(), reason);
    assertEquals(status, refusal.status());
  }

  /** Sends one record to the topic charges, as the client billing. */
  static void charge(Kafsim kafsim, boolean idempotent) throws InterruptedException, ExecutionException {
    Map<String, Object> settings = Map.of("bootstrap.servers", kafsim.bootstrapServers(), "client.id", "billing",
        "enable.idempotence", idempotent, "retry.backoff.ms", 10, "reconnect.backoff.ms", 10);
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.send(new ProducerRecord<>("charges", "charge 1")).get();
    }
  }

  static void chargeTwice(Kafsim kafsim) throws InterruptedException, ExecutionException {
    kafsim.addFault(FaultAction.DROP_RESPONSE, fault -> fault.api("Produce").times(1));
    charge(kafsim, false);
  }
}

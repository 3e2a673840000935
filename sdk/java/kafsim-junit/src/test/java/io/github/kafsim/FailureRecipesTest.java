package io.github.kafsim;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.NotEnoughReplicasAfterAppendException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Java recipes of docs/recipes.md. */
@KafsimTest(brokers = 3)
class FailureRecipesTest {
  private static final Duration HOUR = Duration.ofHours(1);
  private static final Map<String, Object> NO_RETRIES = Map.of(
      "enable.idempotence", false, "retries", 0, "request.timeout.ms", 600_000, "delivery.timeout.ms", 900_000);

  private Kafsim kafsim;

  /** Leaves topic t, with one partition that broker 1 leads. */
  @BeforeEach
  void stage() {
    kafsim.createTopic("t", topic -> topic.configs(Map.of("min.insync.replicas", "2")));
    kafsim.moveLeader("t", 0, 1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void lostResponse(boolean idempotent) throws Exception {
    kafsim.addFault(FaultAction.DROP_RESPONSE, fault -> fault.api("Produce").times(1));
    try (var producer = producer(Map.of("enable.idempotence", idempotent))) {
      send(producer, "a").get();
    }
    assertEquals(idempotent ? List.of("a") : List.of("a", "a"), kafsim.values("t"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void lostResponseAcrossALeaderChange(boolean idempotent) throws Exception {
    kafsim.addFault(FaultAction.DELAY, fault -> fault.api("Produce").broker(1).delay(HOUR));
    try (var producer = producer(Map.of("enable.idempotence", idempotent))) {
      var sent = send(producer, "a");
      awaitLogEnd(1);
      kafsim.killBroker(1);
      sent.get();
    }
    assertEquals(idempotent ? List.of("a") : List.of("a", "a"), kafsim.values("t"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void reordering(boolean idempotent) throws Exception {
    try (var producer = producer(Map.of("enable.idempotence", idempotent))) {
      send(producer, "first").get();
      kafsim.addFault(FaultAction.ERROR, fault -> fault.api("Produce").error("NOT_ENOUGH_REPLICAS").times(1));
      kafsim.addFault(FaultAction.DELAY, fault -> fault.api("Produce").delay(HOUR).times(1));
      send(producer, "a");
      until(() -> kafsim.faults().get(0).hits() == 1);
      send(producer, "b");
      until(() -> requestsInFlight(producer) >= 2);
      kafsim.clearFaults();
    }
    assertEquals(idempotent ? List.of("first", "a", "b") : List.of("first", "b", "a"), kafsim.values("t"));
  }

  @Test
  void acksOneLosesAnAcknowledgedWrite() throws Exception {
    followers(kafsim::pauseReplication);
    try (var producer = producer(Map.of("acks", "1"))) {
      assertEquals(0, send(producer, "lost").get().offset());
      kafsim.killBroker(1);
      followers(kafsim::resumeReplication);
      assertEquals(0, send(producer, "next").get().offset());
    }
    kafsim.startBroker(1);
    kafsim.moveLeader("t", 0, 1);
    assertEquals(List.of("next"), kafsim.values("t"));
  }

  @Test
  void acksAllLosesNothing() throws Exception {
    followers(kafsim::pauseReplication);
    try (var producer = producer(Map.of("acks", "all"))) {
      var sent = send(producer, "kept");
      awaitLogEnd(1);
      kafsim.killBroker(1);
      followers(kafsim::resumeReplication);
      sent.get();
    }
    assertEquals(List.of("kept"), kafsim.values("t"));
  }

  @Test
  void belowTheMinimumIsr() throws Exception {
    try (var producer = producer(NO_RETRIES)) {
      followers(kafsim::pauseReplication);
      var waiting = send(producer, "timed out");
      awaitLogEnd(1);
      kafsim.advanceClock(Duration.ofMinutes(10));
      assertEquals(TimeoutException.class, failure(waiting));
      assertEquals(NotEnoughReplicasException.class, failure(send(producer, "refused")));
      assertEquals(List.of(), kafsim.values("t"));

      followers(kafsim::resumeReplication);
      kafsim.addFault(FaultAction.ERROR_AFTER, fault -> fault.error("NOT_ENOUGH_REPLICAS_AFTER_APPEND").times(1));
      assertEquals(NotEnoughReplicasAfterAppendException.class, failure(send(producer, "stored")));
    }
    assertEquals(List.of("timed out", "stored"), kafsim.values("t"));
  }

  @Test
  void uncleanElection() throws Exception {
    kafsim.alterTopic("t", topic -> topic.configs(Map.of("min.insync.replicas", "1")));
    try (var producer = producer(Map.of())) {
      send(producer, "a").get();
      followers(kafsim::pauseReplication);
      var sent = send(producer, "b");
      awaitLogEnd(2);
      kafsim.advanceClock(Duration.ofSeconds(31));
      sent.get();
    }
    var partition = new TopicPartition("t", 0);
    Map<String, Object> settings = Map.of("bootstrap.servers", kafsim.bootstrapServers(), "auto.offset.reset", "none");
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      assertEquals(2, consumer.poll(Duration.ofMinutes(1)).count());

      kafsim.killBroker(1);
      followers(kafsim::resumeReplication);
      assertEquals(-1, kafsim.topic("t").partitions().get(0).leader());
      kafsim.electLeader("t", 0, election -> election.unclean(true));
      assertEquals(List.of("a"), kafsim.values("t"));
      var truncation = assertThrows(LogTruncationException.class, () -> consumer.poll(Duration.ofMinutes(1)));
      assertEquals(1, truncation.divergentOffsets().get(partition).offset());
    }
  }

  private static void followers(IntConsumer control) {
    control.accept(2);
    control.accept(3);
  }

  private void awaitLogEnd(long offset) throws InterruptedException {
    until(() -> kafsim.topic("t").partitions().get(0).logEndOffset() >= offset);
  }

  private static void until(BooleanSupplier holds) throws InterruptedException {
    while (!holds.getAsBoolean()) {
      Thread.sleep(5);
    }
  }

  private static double requestsInFlight(KafkaProducer<String, String> producer) {
    return producer.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals("requests-in-flight"))
        .mapToDouble(metric -> (Double) metric.metricValue())
        .sum();
  }

  private KafkaProducer<String, String> producer(Map<String, Object> settings) {
    var all = new HashMap<>(settings);
    all.put("bootstrap.servers", kafsim.bootstrapServers());
    return new KafkaProducer<>(all, new StringSerializer(), new StringSerializer());
  }

  private static Future<RecordMetadata> send(KafkaProducer<String, String> producer, String value) {
    return producer.send(new ProducerRecord<>("t", value));
  }

  private static Class<?> failure(Future<RecordMetadata> sent) {
    return assertThrows(ExecutionException.class, sent::get).getCause().getClass();
  }
}

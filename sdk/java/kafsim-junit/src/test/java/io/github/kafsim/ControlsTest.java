package io.github.kafsim;

import static io.github.kafsim.Support.contains;
import static io.github.kafsim.Support.refused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@KafsimTest(brokers = 3, topics = {"t", "charges"}, settings = "node.id=0")
class ControlsTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private Kafsim kafsim;

  @Test
  void recordsKeepTheirBytes() {
    byte[] binary = {0, -1};
    Instant time = Instant.ofEpochMilli(System.currentTimeMillis());
    kafsim.produce("t", List.of(
        KafsimRecord.of("k\n\"", "é😀").withHeader("h", "1").withHeaderBytes("h", binary).withHeader("n", null).withHeader("h", "3"),
        KafsimRecord.ofBytes(binary, new byte[0]).withTimestamp(time).withPartition(0),
        KafsimRecord.of(null)));
    List<KafsimRecord> read = kafsim.consume("t");
    assertEquals(List.of("k\n\"", "é😀", "3"), List.of(read.get(0).key(), read.get(0).value(), read.get(0).header("h")));
    assertArrayEquals(binary, read.get(0).headers().get(1).valueBytes());
    assertNull(read.get(0).headers().get(2).value());
    assertArrayEquals(binary, read.get(1).keyBytes());
    assertEquals(List.of("", time, 1L), List.of(read.get(1).value(), read.get(1).timestamp(), read.get(1).offset()));
    assertNull(read.get(2).key());
    assertNull(read.get(2).valueBytes());

    kafsim.produce("charges", read);
    assertEquals(read, kafsim.consume("charges"));
  }

  @Test
  void readingGoesOnPastAPageWithItsFilter() {
    kafsim.produce("t", IntStream.range(0, 5000).mapToObj(i -> KafsimRecord.of(i % 2 == 0 ? "a b&c" : "other", "v" + i)).toList());
    List<String> even = IntStream.range(0, 2500).mapToObj(i -> "v" + 2 * i).toList();
    assertEquals(even, kafsim.consume("t", read -> read.key("a b&c")).stream().map(KafsimRecord::value).toList());
    assertEquals(even,
        kafsim.waitRecords("t", 2500, wait -> wait.key("a b&c").timeout(PATIENCE)).stream().map(KafsimRecord::value).toList());
    assertEquals(3, kafsim.consume("t", read -> read.limit(3)).size());
    refused(409, "5001", () -> kafsim.waitRecords("t", 5001, wait -> wait.timeout(Duration.ofMillis(1))));
  }

  @Test
  void aPartitionWithNoLeaderIsNotReadAsEmpty() {
    int leader = kafsim.createTopic("alone", topic -> topic.replicas(1)).partitions().get(0).leader();
    kafsim.killBroker(leader);
    refused(0, "partitions [0] of alone have no leader", () -> kafsim.values("alone"));
  }

  @Test
  void recordsAreEncodedAndDecodedWithTheRegistry() {
    String schema = "{\"type\":\"record\",\"name\":\"Order\",\"fields\":[{\"name\":\"total\",\"type\":\"long\"}]}";
    kafsim.registerSchema("t-value", SchemaType.AVRO, schema);
    kafsim.produce("t", List.of(KafsimRecord.of("{\"total\":9007199254740993}")), produce -> produce.valueSchema("t-value"));
    KafsimRecord read = kafsim.waitRecords("t", 1, wait -> wait.decode(true)).get(0);
    assertEquals(Map.of("total", 9007199254740993L), read.decodedValue());
    assertEquals("t-value", read.valueSchema().subject());
  }

  @ParameterizedTest
  @ValueSource(strings = {"a/b c+d?é%{id}", ".."})
  void aGroupMayHaveAnyName(String id) {
    kafsim.produce("t", "a", "b");
    Map<String, Object> settings = Map.of("bootstrap.servers", kafsim.bootstrapServers(), "group.id", id, "auto.offset.reset", "earliest");
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of("t"));
      assertEquals(2, consumer.poll(PATIENCE).count());
      consumer.commitSync();
      Group group = kafsim.waitGroup(id, wait -> wait.members(1).lag(0));
      assertEquals(Map.of("t", List.of(0)), group.members().get(0).assignment());
      assertEquals(group.members().get(0).id(), kafsim.explainGroup(id).get(0).member().id());
    }
    assertEquals(2, kafsim.resetGroup(id, "earliest").get(0).from());
    kafsim.deleteGroup(id);
    assertEquals(List.of(), kafsim.groups());
  }

  @Test
  void aRefusalHasKafsimsReason() {
    refused(404, "broker 9 not found", () -> kafsim.killBroker(9));
    refused(400, "Produce", () -> kafsim.addFault(FaultAction.HANG, fault -> fault.api("Prodce")));
    refused(400, "no kind of event", () -> kafsim.waitEvent(PATIENCE, events -> events.kind("nonsense")));
  }

  @Test
  void aFaultLastsForItsBlock() throws Exception {
    try (var fault = kafsim.withFault(FaultAction.DELAY, delay -> delay.api("Produce").delay(Duration.ofNanos(1500)).duration(PATIENCE))) {
      FaultStatus status = kafsim.faults().get(0);
      assertEquals(List.of(Duration.ofNanos(1500), PATIENCE), List.of(status.delay(), status.duration()));
      assertNull(status.partition());
      Support.charge(kafsim, true);
      assertEquals(1, fault.hits());
    }
    assertEquals(List.of(), kafsim.faults());
    try (var cleared = kafsim.withFault(FaultAction.HANG, hang -> hang.broker(0))) {
      kafsim.clearFaults();
      refused(404, "removed", cleared::hits);
    }
  }

  @ParameterizedTest
  @EnumSource
  void anOutageLastsForItsBlock(OutageAction action) {
    kafsim.moveLeader("t", 0, 0);
    try (var outage = kafsim.withOutage(action, which -> which.leaderOf("t"))) {
      assertEquals(0, outage.broker());
      assertFalse(kafsim.status().brokers().get(0).state().equals("running"));
    }
    assertEquals("running", kafsim.status().brokers().get(0).state());
    try (var ended = kafsim.withBrokerDown(1)) {
      assertEquals("running", kafsim.startBroker(ended.broker()).state());
    }
  }

  @Test
  void eventsAreReadAndAwaited() {
    refused(409, "broker-killed", () -> kafsim.waitEvent(Duration.ofMillis(1), events -> events.kind("broker-killed")));
    kafsim.killBroker(0);
    Event first = kafsim.events(events -> events.kind("broker-killed", "broker-frozen")).get(0);
    assertEquals(0, first.broker());
    var next = CompletableFuture.supplyAsync(() -> kafsim.waitEvent(PATIENCE, events -> events.kind("broker-killed").after(first.seq())));
    kafsim.killBroker(2);
    assertEquals(2, next.join().broker());
    assertNull(kafsim.events(events -> events.kind("topic-created")).get(0).broker());
  }

  @Test
  void theAuditNamesAMistake() throws Exception {
    kafsim.assertAuditClean();
    Support.chargeTwice(kafsim);
    contains(assertThrows(AssertionError.class, kafsim::assertAuditClean).getMessage(), "error duplicate-write", "enable.idempotence");
    kafsim.assertAuditClean(audit -> audit.ignore("duplicate-write"));
  }

  @Test
  void aSnapshotIsSavedAndLoaded(@TempDir Path folder) throws Exception {
    Path file = Files.writeString(folder.resolve("a b.snapshot"), "not a snapshot");
    refused(400, "snapshot", () -> kafsim.loadSnapshot(file));
    kafsim.produce("t", "kept");
    kafsim.saveSnapshot(file);
    kafsim.reset();
    kafsim.loadSnapshot(file);
    assertEquals(List.of("kept"), kafsim.values("t"));
    try (Kafsim other = Kafsim.start(options -> options.snapshot(file).settings("node.id=0"))) {
      assertEquals(List.of("kept"), other.values("t"));
    }
  }

  @Test
  @KafsimTest(args = {"--http-token=se+same", "--oauth-client=app:s&cret"})
  void tokensAreSent() {
    contains(kafsim.metrics(), "# TYPE kafsim_");
    assertEquals("read write", kafsim.issueToken("app", "s&cret", "read", "write").scope());
    refused(401, "invalid_client", () -> kafsim.issueToken("app", "wrong"));
    refused(401, "token", () -> Kafsim.connect(kafsim.url()));
    try (Kafsim connected = Kafsim.connect(kafsim.url() + "/", "se+same")) {
      assertEquals(kafsim.bootstrapServers(), connected.bootstrapServers());
      assertEquals("kafsim:se+same", URI.create(connected.schemaRegistryUrl()).getUserInfo());
    }
    assertTrue(kafsim.openApi().containsKey("paths"));
  }
}

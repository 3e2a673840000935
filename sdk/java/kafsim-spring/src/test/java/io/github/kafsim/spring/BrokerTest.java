package io.github.kafsim.spring;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.kafsim.BrokerStatus;
import io.github.kafsim.Kafsim;
import io.github.kafsim.KafsimException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.condition.EmbeddedKafkaCondition;
import org.springframework.kafka.test.utils.KafkaTestUtils;

/** The annotation with no Spring context, and the broker by itself. */
@EmbeddedKafsim(value = 2, topics = "orders")
class BrokerTest {
  private static final EmbeddedKafkaBroker EARLY = EmbeddedKafkaCondition.getBroker();

  private final EmbeddedKafkaBroker broker;

  BrokerTest(EmbeddedKafkaBroker broker) {
    this.broker = broker;
  }

  @Test
  void hasSpringsDefaults(Kafsim kafsim) {
    assertEquals(List.of(0, 1), kafsim.status().brokers().stream().map(BrokerStatus::id).toList());
    assertEquals(List.of(2, 2), shape(kafsim, "orders"));
    kafsim.produce("created-on-use", "a");
    assertEquals(List.of(2, 1), shape(kafsim, "created-on-use"));
    assertEquals(kafsim.bootstrapServers(), broker.getBrokersAsString());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @SuppressWarnings({"deprecation", "removal"}) // Spring Kafka 3 has no other consumerProps
  void worksWithKafkaTestUtils(boolean seekToEnd) throws Exception {
    String topic = "utils-" + seekToEnd;
    broker.addTopics(topic);
    Map<String, Object> settings = KafkaTestUtils.consumerProps(topic, "false", broker);
    try (var producer = new KafkaProducer<Integer, String>(KafkaTestUtils.producerProps(broker));
        var consumer = new KafkaConsumer<Integer, String>(settings)) {
      producer.send(new ProducerRecord<>(topic, 1, "before")).get();
      broker.consumeFromAnEmbeddedTopic(consumer, seekToEnd, topic);
      if (seekToEnd) {
        producer.send(new ProducerRecord<>(topic, 1, "after")).get();
      }
      assertEquals(seekToEnd ? "after" : "before", KafkaTestUtils.getSingleRecord(consumer, topic).value());
      assertThrows(IllegalStateException.class, () -> broker.consumeFromEmbeddedTopics(consumer, "unknown"));
    }
  }

  @Test
  void addsTopicsWithSpringsErrors(Kafsim kafsim) {
    Map<String, Exception> results = broker.addTopicsWithResults("orders", "new");
    assertEquals(Set.of("orders", "new"), results.keySet());
    assertNull(results.get("new"));
    assertInstanceOf(TopicExistsException.class, results.get("orders").getCause());
    assertThrows(KafkaException.class, () -> broker.addTopics("orders"));
    assertThrows(IllegalArgumentException.class, () -> broker.addTopics(new NewTopic("orders", 1, (short) 1)));
    assertThrows(IllegalArgumentException.class, () -> broker.addTopics(new NewTopic("wide", 1, (short) 3)));

    broker.addTopics(new NewTopic("five", 5, (short) 1));
    assertEquals(List.of(5, 1), shape(kafsim, "five"));
    assertTrue(broker.getTopics().containsAll(Set.of("orders", "new", "five")));
  }

  @Nested
  class Inner {
    @Test
    void sharesTheCluster(EmbeddedKafkaBroker same) {
      assertSame(broker, same);
      assertSame(broker, EARLY);
      assertSame(broker, EmbeddedKafkaCondition.getBroker());
    }
  }

  @Nested
  @EmbeddedKafsim(partitions = 3)
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  class Annotated {
    private final EmbeddedKafkaBroker early = EmbeddedKafkaCondition.getBroker();

    @Test
    void hasItsOwn(EmbeddedKafkaBroker own) {
      assertNotSame(broker, own);
      assertSame(own, early);
      assertSame(own, EmbeddedKafkaCondition.getBroker());
      assertEquals(3, own.getPartitionsPerTopic());
    }
  }

  @Test
  void takesFixedPortsAndFreesThem() throws IOException {
    int[] ports = freePorts();
    for (int start = 0; start < 2; start++) {
      var fixed = new EmbeddedKafsimBroker(2, 1).kafkaPorts(ports).brokerListProperty("app.brokers");
      fixed.afterPropertiesSet();
      assertEquals("127.0.0.1:" + ports[0] + ",127.0.0.1:" + ports[1], System.getProperty("app.brokers"));
      assertEquals(fixed.getBrokersAsString(), System.getProperty("spring.embedded.kafka.brokers"));
      fixed.destroy();
      assertNull(System.getProperty("app.brokers"));
    }
    assertThrows(IllegalArgumentException.class, () -> new EmbeddedKafsimBroker(3, 1).kafkaPorts(ports));
  }

  @ParameterizedTest
  @ValueSource(strings = {"PLAINTEXT://localhost:%d", "EXTERNAL://localhost:%d,CONTROLLER://localhost:0"})
  void takesTheSettingsThatTestsCarry(String listeners) throws IOException {
    int port = freePorts()[0];
    var usual = new EmbeddedKafsimBroker(1, 1).brokerProperty("listeners", listeners.formatted(port)).brokerProperty("port", port)
        .brokerProperties(Map.of("auto.offset.reset", "earliest", "log.dir", "target/unused", "broker.id", "7", "retention.ms", "1"));
    usual.afterPropertiesSet();
    try {
      assertTrue(usual.getBrokersAsString().matches("[^,]+:" + port), usual.getBrokersAsString());
      assertEquals(7, usual.kafsim().status().brokers().get(0).id());
    } finally {
      usual.destroy();
    }
  }

  @Test
  void refusesABadValue() {
    var bad = new EmbeddedKafsimBroker(1, 1).brokerProperty("message.max.bytes", "many");
    assertTrue(assertThrows(KafsimException.class, bad::afterPropertiesSet).getMessage().contains("message.max.bytes"));
  }

  private static int[] freePorts() throws IOException {
    try (var a = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        var b = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return new int[] {a.getLocalPort(), b.getLocalPort()};
    }
  }

  /** Returns a topic's partitions and replicas. */
  private static List<Integer> shape(Kafsim kafsim, String topic) {
    var partitions = kafsim.topic(topic).partitions();
    return List.of(partitions.size(), partitions.get(0).replicas().size());
  }
}

package orders;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ProducerTest {
  @BeforeEach
  void reset() throws Exception {
    Kafsim.post("/v1/reset", "{}");
  }

  @Test
  void survivesTheLossOfItsLeader() throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", System.getenv("KAFKA_BOOTSTRAP_SERVERS"));
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.send(new ProducerRecord<>("orders", 0, null, "order 1")).get();

      int leader = producer.partitionsFor("orders").stream()
          .filter(p -> p.partition() == 0).findFirst().orElseThrow().leader().id();
      Kafsim.post("/v1/brokers/" + leader + "/kill", "{}");

      assertEquals(1, producer.send(new ProducerRecord<>("orders", 0, null, "order 2")).get().offset());
    }
  }
}

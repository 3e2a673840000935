package apps;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** What the applications read from the environment, and the client settings that they share. */
final class Settings {
  static final String BOOTSTRAP = System.getenv("KAFKA_BOOTSTRAP_SERVERS");
  static final boolean MENDED = "1".equals(System.getenv("MENDED"));

  private Settings() {}

  static KafkaProducer<String, String> producer(Map<String, String> own) {
    Map<String, Object> settings = new HashMap<>(own);
    settings.put("bootstrap.servers", BOOTSTRAP);
    return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  static KafkaConsumer<String, String> consumer(Map<String, String> own) {
    Map<String, Object> settings = new HashMap<>(own);
    settings.putAll(Map.of(
        "bootstrap.servers", BOOTSTRAP,
        "auto.offset.reset", "earliest",
        "enable.auto.commit", "false",
        "session.timeout.ms", "6000",
        "heartbeat.interval.ms", "500",
        "fetch.max.wait.ms", "100"));
    return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
  }
}

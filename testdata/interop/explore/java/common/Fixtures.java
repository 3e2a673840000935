package apps;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.TopicExistsException;

/** Sound Kafka code that the tests share. */
final class Fixtures {
  static final long PATIENCE_MS = 60_000;

  private Fixtures() {}

  static String createTopic(String name) throws ExecutionException, InterruptedException {
    var topic = new NewTopic(name, 1, (short) 3).configs(Map.of("min.insync.replicas", "2"));
    try (var admin = Admin.create(Map.<String, Object>of("bootstrap.servers", Settings.BOOTSTRAP))) {
      admin.createTopics(List.of(topic)).all().get();
    } catch (ExecutionException failure) {
      if (!(failure.getCause() instanceof TopicExistsException)) {
        throw failure;
      }
    }
    return name;
  }

  static List<String> numbered(String prefix, int count) {
    return IntStream.range(0, count).mapToObj(n -> prefix + "-" + n).toList();
  }

  /** Writes each value once, in a batch of its own. */
  static void write(String topic, List<String> values) throws ExecutionException, InterruptedException {
    try (var producer = Settings.producer(Map.of("linger.ms", "0"))) {
      for (String value : values) {
        producer.send(new ProducerRecord<>(topic, value)).get();
      }
    }
  }
}

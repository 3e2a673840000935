package apps;

import java.util.ArrayDeque;
import java.util.Queue;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.kafka.core.KafkaTemplate;

/** Publishes orders, and relays refunds from an outbox. The mistake: a refund leaves the outbox when send returns. */
@EnableAutoConfiguration
public final class Outbox {
  final Queue<String> refunds = new ArrayDeque<>();
  private final KafkaTemplate<String, String> kafka;

  Outbox(KafkaTemplate<String, String> kafka) {
    this.kafka = kafka;
  }

  long place(String topic, String order) {
    return kafka.send(topic, order).join().getRecordMetadata().offset();
  }

  void relay(String topic) {
    while (!refunds.isEmpty()) {
      var sent = kafka.send(topic, refunds.peek());
      if (Settings.MENDED) {
        sent.join();
      }
      refunds.remove();
    }
  }
}

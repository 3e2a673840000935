package kafsim.share;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import kafsim.common.Job;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Serves the jobs of KafkaShareConsumer, which the 3.9 client lacks. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws IOException {
    Job.serve(Main::run);
  }

  private static Map<String, ?> run(Job job) throws IOException {
    var settings = job.spec.settings(Map.of("group.id", job.spec.group(), "share.acknowledgement.mode", "explicit"));
    var consumer = new KafkaShareConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    try {
      consumer.subscribe(List.of(job.spec.topic()));
      while (job.commands.isEmpty()) {
        var records = consumer.poll(Duration.ofMillis(100));
        for (var record : records) {
          job.received(record);
          consumer.acknowledge(record, record.value().equals("poison") ? AcknowledgeType.RELEASE : AcknowledgeType.ACCEPT);
        }
        if (!records.isEmpty()) {
          consumer.commitSync().values().forEach(error -> error.ifPresent(e -> job.emit("commit-failed", e)));
        }
      }
    } finally {
      // After a broker has died, close waits out its timeout to end a session that the client has not opened again.
      consumer.close(Duration.ofSeconds(2));
    }
    return Map.of();
  }
}

package apps;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** Exports a short topic. The mistake: it expects one poll to return all that is stored. */
final class Export {
  private Export() {}

  static List<String> rows(String topic) {
    var partition = new TopicPartition(topic, 0);
    List<String> rows = new ArrayList<>();
    try (var consumer = Settings.consumer(Map.of("client.id", "export"))) {
      consumer.assign(List.of(partition));
      long end = Settings.MENDED ? consumer.endOffsets(List.of(partition)).get(partition) : 0;
      do {
        consumer.poll(Duration.ofSeconds(20)).forEach(row -> rows.add(row.value()));
      } while (rows.size() < end);
    }
    return rows;
  }
}

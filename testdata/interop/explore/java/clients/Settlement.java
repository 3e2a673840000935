package apps;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.common.errors.RebalanceInProgressException;

/** Settles trades. The mistake: a commit that a rebalance refuses ends the poll loop. */
final class Settlement {
  private Settlement() {}

  static Set<String> settle(String topic, int count) {
    Set<String> settled = new HashSet<>();
    try (var consumer = Settings.consumer(Map.of("group.id", "settlement", "max.poll.records", "5"))) {
      consumer.subscribe(List.of(topic));
      while (settled.size() < count) {
        var trades = consumer.poll(Duration.ofMillis(100));
        if (trades.isEmpty()) {
          continue;
        }
        trades.forEach(trade -> settled.add(trade.value()));
        try {
          consumer.commitSync();
        } catch (CommitFailedException | RebalanceInProgressException refused) {
          if (!Settings.MENDED) {
            throw refused;
          }
        }
      }
    }
    return settled;
  }
}

package apps;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Books transfers in transactions. The mistake: the statement is read at the default level, read_uncommitted. */
final class Transfers {
  private Transfers() {}

  /** A transaction that fails is aborted by the next producer's initTransactions, and is written again. */
  static void book(String topic, List<String> transfers) {
    int booked = 0;
    while (booked < transfers.size()) {
      try (var producer = Settings.producer(Map.of("transactional.id", "transfers"))) {
        producer.initTransactions();
        for (; booked < transfers.size(); booked++) {
          producer.beginTransaction();
          producer.send(new ProducerRecord<>(topic, "debit " + transfers.get(booked)));
          producer.send(new ProducerRecord<>(topic, "credit " + transfers.get(booked)));
          producer.commitTransaction();
        }
      } catch (KafkaException failure) {
        System.err.println("booking again: " + failure);
      }
    }
  }

  static List<String> statement(String topic, String lastLine) {
    Map<String, String> settings = Settings.MENDED ? Map.of("isolation.level", "read_committed") : Map.of();
    List<String> lines = new ArrayList<>();
    try (var consumer = Settings.consumer(settings)) {
      consumer.assign(List.of(new TopicPartition(topic, 0)));
      while (!lines.contains(lastLine)) {
        consumer.poll(Duration.ofMillis(100)).forEach(line -> lines.add(line.value()));
      }
    }
    return lines;
  }
}

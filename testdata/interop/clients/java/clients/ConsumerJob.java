package kafsim.clients;

import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kafsim.common.Job;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

final class ConsumerJob implements ConsumerRebalanceListener {
  private final Job job;
  private final KafkaConsumer<String, String> consumer;
  private boolean uncommitted;
  private boolean stall;
  private boolean stop;

  ConsumerJob(Job job) throws IOException {
    this.job = job;
    Map<String, String> defaults = new HashMap<>(job.spec.protocolSettings());
    defaults.put("group.id", job.spec.group());
    defaults.put("auto.offset.reset", "earliest");
    defaults.put("enable.auto.commit", "false");
    consumer = new KafkaConsumer<>(job.spec.settings(defaults), new StringDeserializer(), new StringDeserializer());
  }

  Map<String, ?> run() throws InterruptedException {
    try (consumer) {
      consumer.subscribe(List.of(job.spec.topic()), this);
      job.loadMetadata(consumer);
      while (!stop) {
        var records = consumer.poll(Duration.ofMillis(100));
        records.forEach(job::received);
        uncommitted |= !records.isEmpty();
        while (!job.commands.isEmpty()) {
          obey(job.commands.take());
        }
        if (stall && !records.isEmpty()) {
          job.emit("stalled", Map.of());
          obey(job.commands.take());
        }
        commit();
      }
    }
    return Map.of();
  }

  private void obey(Job.Command command) {
    stall = command.op().equals("stall");
    stop |= command.op().equals("stop");
  }

  private void commit() {
    if (!uncommitted) {
      return;
    }
    try {
      consumer.commitSync();
      uncommitted = false;
    } catch (KafkaException e) {
      job.emit("commit-failed", e);
    }
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    job.emit("assigned", partitions);
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    commit();
    job.emit("revoked", partitions);
  }

  @Override
  public void onPartitionsLost(Collection<TopicPartition> partitions) {
    uncommitted = false;
    job.emit("lost", partitions);
  }
}

package kafsim.clients;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import kafsim.common.Job;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

final class ProducerJob {
  private ProducerJob() {}

  static Map<String, ?> run(Job job) throws IOException, InterruptedException {
    var settings = job.spec.settings(Map.of(
        "compression.type", job.spec.codec(), "enable.idempotence", String.valueOf(job.spec.idempotent())));
    var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    try {
      for (var command = job.commands.take(); command.op().equals("send"); command = job.commands.take()) {
        command.records().forEach(record -> send(job, producer, record));
      }
    } finally {
      producer.close(Duration.ZERO);
    }
    return Map.of();
  }

  private static void send(Job job, Producer<String, String> producer, Job.Outgoing outgoing) {
    Integer partition = outgoing.partition() < 0 ? null : outgoing.partition();
    var record = new ProducerRecord<>(job.spec.topic(), partition, outgoing.key(), outgoing.value());
    job.spec.headers().forEach((key, value) -> record.headers().add(key, value.getBytes(StandardCharsets.UTF_8)));
    producer.send(record, (stored, error) -> job.emit("delivered", error == null
        ? Map.of("id", outgoing.id(), "partition", stored.partition(), "offset", stored.offset())
        : Map.of("id", outgoing.id(), "error", Job.describe(error))));
  }
}

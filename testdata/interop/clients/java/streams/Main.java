package kafsim.streams;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import kafsim.common.Job;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.processor.StateRestoreListener;

/** Counts words exactly once, through a repartition topic and a RocksDB store with a changelog. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws IOException {
    Job.serve(Main::run);
  }

  private static Topology wordCount(String input, String output) {
    var builder = new StreamsBuilder();
    builder.stream(input, Consumed.with(Serdes.String(), Serdes.String()))
        .flatMapValues(line -> List.of(line.split(" ")))
        .groupBy((key, word) -> word, Grouped.with("words", Serdes.String(), Serdes.String()))
        .count(Materialized.as("counts"))
        .toStream()
        .mapValues(count -> count.toString())
        .to(output, Produced.with(Serdes.String(), Serdes.String()));
    return builder.build();
  }

  private static Map<String, ?> run(Job job) throws IOException, InterruptedException {
    var settings = job.spec.settings(Map.of(
        "application.id", job.spec.group(),
        "processing.guarantee", "exactly_once_v2",
        "consumer.heartbeat.interval.ms", "200"));
    var streams = new KafkaStreams(wordCount(job.spec.topic(), job.spec.output()), new StreamsConfig(settings));
    streams.setGlobalStateRestoreListener(new RestoreReporter(job));
    streams.setUncaughtExceptionHandler(error -> {
      job.emit("warning", error);
      return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
    });
    streams.start();
    job.commands.take();
    streams.close(CloseOptions.timeout(Duration.ofSeconds(30))
        .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
    return Map.of();
  }

  private record RestoreReporter(Job job) implements StateRestoreListener {
    @Override
    public void onRestoreStart(TopicPartition partition, String store, long from, long to) {}

    @Override
    public void onBatchRestored(TopicPartition partition, String store, long to, long records) {}

    @Override
    public void onRestoreEnd(TopicPartition partition, String store, long records) {
      job.emit("restored", Map.of("partition", partition.partition(), "offset", records));
    }
  }
}

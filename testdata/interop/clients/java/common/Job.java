package kafsim.common;

import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** One job of the protocol in job/job.go, and the loop that serves jobs. */
public final class Job {
  /** Runs a job and returns the fields of its last event. */
  public interface Runner {
    Map<String, ?> run(Job job) throws Exception;
  }

  /** An instruction to a job. */
  public record Command(int job, String op, Spec spec, List<Outgoing> records) {}

  /** A record to send. */
  public record Outgoing(int id, int partition, String key, String value) {}

  private static final Gson JSON = new Gson();
  private static final PrintStream EVENTS =
      new PrintStream(new FileOutputStream(FileDescriptor.out), true, StandardCharsets.UTF_8);

  public final Spec spec;
  public final BlockingQueue<Command> commands = new LinkedBlockingQueue<>();
  private final int id;

  private Job(int id, Spec spec) {
    this.id = id;
    this.spec = spec;
  }

  /** Runs each job on a thread of its own, until standard input ends. */
  public static void serve(Runner runner) throws IOException {
    System.setOut(System.err);
    Map<Integer, Job> jobs = new HashMap<>();
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      Command command = JSON.fromJson(line, Command.class);
      if (command.op().equals("start")) {
        Job job = new Job(command.job(), command.spec());
        jobs.put(job.id, job);
        new Thread(() -> job.run(runner)).start();
      } else {
        jobs.get(command.job()).commands.add(command);
      }
    }
    Runtime.getRuntime().halt(0);
  }

  private void run(Runner runner) {
    try {
      emit("done", runner.run(this));
    } catch (Exception | LinkageError e) {
      emit("done", e);
    }
  }

  public void emit(String type, Map<String, ?> fields) {
    Map<String, Object> event = new HashMap<>(fields);
    event.put("job", id);
    event.put("type", type);
    EVENTS.println(JSON.toJson(event));
  }

  public void emit(String type, Throwable error) {
    emit(type, Map.of("error", describe(error)));
  }

  public void emit(String type, Collection<TopicPartition> partitions) {
    emit(type, Map.of("partitions", partitions.stream().map(TopicPartition::partition).sorted().toList()));
  }

  /**
   * Under KIP-848, a consumer that joins with no metadata may take partitions that have since moved.
   * Asking for offsets fills its cache, which partitionsFor does not.
   */
  public void loadMetadata(Consumer<?, ?> consumer) {
    if (spec.protocol().equals("kip848") && !spec.joinsAtOnce()) {
      consumer.endOffsets(List.of(new TopicPartition(spec.topic(), 0)));
    }
  }

  public void received(ConsumerRecord<String, String> record) {
    Map<String, String> headers = new HashMap<>();
    record.headers().forEach(h -> headers.put(h.key(), new String(h.value(), StandardCharsets.UTF_8)));
    emit("received", Map.of(
        "partition", record.partition(), "offset", record.offset(),
        "key", record.key(), "value", record.value(), "values", headers));
  }

  /** Names an exception and its causes. */
  public static String describe(Throwable error) {
    String text = error.getClass().getSimpleName() + ": " + error.getMessage();
    return error.getCause() == null ? text : text + "; " + describe(error.getCause());
  }
}

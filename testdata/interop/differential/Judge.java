import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MutableRecordBatch;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.utils.BufferSupplier;
import org.apache.kafka.server.metrics.ClientMetricsConfigs;

/** Answers each line of standard input, a question and its arguments in hex, with one line. */
public final class Judge {
  private Judge() {}

  public static void main(String[] args) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] words = line.split(" ", -1);
      List<byte[]> arguments = Arrays.stream(words).skip(1).map(HexFormat.of()::parseHex).toList();
      System.out.println(
          switch (words[0]) {
            case "pattern" -> matches(arguments.stream().map(Judge::text).toList());
            case "rule" -> outcome(() -> ClientMetricsConfigs.validate("name", Map.of("match", text(arguments.get(0)))));
            case "batch" -> outcome(() -> read(arguments.get(0)));
            default -> throw new IllegalArgumentException(words[0]);
          });
    }
  }

  private static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  /** Says for each name after the pattern whether it matches. */
  private static String matches(List<String> patternAndNames) {
    try {
      Pattern pattern = Pattern.compile(patternAndNames.get(0));
      var answer = new StringBuilder();
      patternAndNames.stream().skip(1).forEach(name -> answer.append(pattern.matches(name) ? 'y' : 'n'));
      return answer.toString();
    } catch (PatternSyntaxException e) {
      return Errors.INVALID_REGULAR_EXPRESSION.name();
    } catch (RuntimeException e) {
      return Errors.UNKNOWN_SERVER_ERROR.name();
    }
  }

  /** Reads a batch as a broker does, and then as a consumer does. */
  private static void read(byte[] bytes) {
    MutableRecordBatch batch = MemoryRecords.readableRecords(ByteBuffer.wrap(bytes)).batches().iterator().next();
    try (var records = batch.skipKeyValueIterator(BufferSupplier.NO_CACHING)) {
      drain(records);
    }
    drain(batch.iterator());
  }

  private static void drain(Iterator<Record> records) {
    for (long offset = 0; records.hasNext(); offset++) {
      if (records.next().offset() != offset) {
        throw new IllegalStateException("a broker refuses a compressed batch with gaps");
      }
    }
  }

  private static String outcome(Runnable action) {
    try {
      action.run();
      return Errors.NONE.name();
    } catch (ConfigException e) {
      return Errors.INVALID_CONFIG.name();
    } catch (RuntimeException | Error e) { // snappy reports bad input with an Error
      return Errors.forException(e).name();
    }
  }
}

package io.github.kafsim;

import static io.github.kafsim.Support.contains;
import static io.github.kafsim.Support.refused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ProcessTest {
  /** A test runner that starts a cluster, prints its address and never closes it. */
  static final class Runner {
    public static void main(String[] args) throws IOException {
      System.out.println(Kafsim.start().url());
      System.in.read();
    }
  }

  private static Process runner(Map<String, String> variables) throws IOException {
    var builder = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"), Runner.class.getName()).redirectErrorStream(true);
    builder.environment().putAll(variables);
    return builder.start();
  }

  private static ProcessHandle child() {
    return ProcessHandle.current().children().findAny().orElseThrow();
  }

  private static boolean listens(URI address) throws IOException {
    try (Socket socket = new Socket(address.getHost(), address.getPort())) {
      return socket.isConnected();
    } catch (ConnectException e) {
      return false;
    }
  }

  @Test
  void aClusterIgnoresKafkaVariablesAndEndsWithAKilledRunner() throws Exception {
    Process jvm = runner(Map.of("KAFKA_NUM_PARTITIONS", "7"));
    String url = jvm.inputReader().readLine();
    assertEquals(1, Kafsim.connect(url).createTopic("t").partitions().size());
    ProcessHandle cluster = jvm.children().findAny().orElseThrow();
    jvm.toHandle().destroyForcibly();
    while (cluster.info().command().isPresent()) { // a process that nobody has reaped is alive, but has no command
      Thread.sleep(10);
    }
    assertFalse(listens(URI.create(url)));
    jvm.waitFor();
  }

  @Test
  void aWrongBinaryIsNamed() throws Exception {
    Map<String, String> reasons = Map.of(
        "/no/such/kafsim", "KAFSIM_BIN chooses the binary", "false", "false ended with status 1", "echo", "echo is not kafsim");
    for (var wrong : reasons.entrySet()) {
      Process jvm = runner(Map.of("KAFSIM_BIN", wrong.getKey()));
      contains(new String(jvm.getInputStream().readAllBytes()), wrong.getValue());
      assertEquals(1, jvm.waitFor());
    }
  }

  @Test
  void aClusterThatDoesNotStartGivesKafsimsMessage() {
    refused(0, "the nearest is num.partitions", () -> Kafsim.start(options -> options.settings("num.partitons=2")));
  }

  @Test
  void quotesAreEscapedAsWindowsProgramsReadThem() {
    assertEquals("--set=a=C:\\dir user=\\\"x\\\\\\\"", KafsimProcess.escapeQuotes("--set=a=C:\\dir user=\"x\\\""));
  }

  @Test
  void aReportHasTheSeedAndTheGroups() {
    try (Kafsim kafsim = Kafsim.start(options -> options.args("--seed=7"))) {
      kafsim.produce("orders", "a", "b");
      kafsim.resetGroup("billing", "earliest", reset -> reset.topic("orders"));
      contains(Report.of(kafsim).getMessage(), "Kafka 4.3, seed 7, ", "the groups:\n  billing: Empty, members 0, lag 2\n");
    }
  }

  @Test
  void closingWaitsForTheProcessOnAnInterruptedThreadToo() {
    Kafsim kafsim = Kafsim.start();
    ProcessHandle cluster = child();
    Thread.currentThread().interrupt();
    kafsim.close();
    assertTrue(Thread.interrupted());
    assertFalse(cluster.isAlive());
    kafsim.close();
    refused(0, "has it been closed?", kafsim::status);
  }

  @Test
  void closingReportsACrash() {
    Kafsim kafsim = Kafsim.start();
    ProcessHandle cluster = child();
    cluster.destroyForcibly();
    cluster.onExit().join();
    refused(0, "kafsim ended with status", kafsim::close);
  }
}

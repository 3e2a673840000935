package kafsim.tools;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import kafsim.common.Job;
import org.apache.kafka.common.utils.Exit;

/**
 * Calls the main methods that Kafka's bin scripts call, one at a time in one JVM. Each gets its own
 * standard input and output; its exit status is caught and its shutdown hooks run.
 */
public final class Main {
  private static final List<Runnable> hooks = new ArrayList<>();
  private static Integer status;

  /** Unwinds a tool that has asked to exit. */
  private static final class Exited extends Error {
    private static final long serialVersionUID = 1;

    Exited() {
      super("exited", null, false, false);
    }
  }

  private Main() {}

  public static void main(String[] args) throws IOException {
    Exit.setShutdownHookAdder((name, hook) -> hooks.add(hook));
    Exit.setExitProcedure((code, message) -> {
      status = status == null ? code : status; // a tool may catch Exited and exit again
      throw new Exited();
    });
    Job.serve(Main::run);
  }

  private static synchronized Map<String, ?> run(Job job) throws ReflectiveOperationException {
    var output = new ByteArrayOutputStream();
    System.setOut(new PrintStream(output, true, StandardCharsets.UTF_8));
    System.setIn(new ByteArrayInputStream(job.spec.input().getBytes(StandardCharsets.UTF_8)));
    status = null;
    hooks.clear();

    List<String> args = job.spec.args();
    Object toolArgs = args.subList(1, args.size()).toArray(String[]::new);
    String error = "";
    try {
      Class.forName(args.get(0)).getMethod("main", String[].class).invoke(null, toolArgs);
    } catch (InvocationTargetException e) {
      if (status == null) {
        error = Job.describe(e.getCause());
      } else if (status != 0) {
        error = "exit status " + status;
      }
    }
    hooks.forEach(Runnable::run);
    return Map.of("value", output.toString(StandardCharsets.UTF_8), "error", error);
  }
}

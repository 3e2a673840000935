package io.github.kafsim;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** The binary, as docs/reference/embedding.md describes it. It ends when its standard input does, and so with this JVM. */
final class KafsimProcess {
  private static final int MAX_LOG = 64 << 10;
  private static final long STOP_SECONDS = 60;

  private final Process process;
  private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();
  private final StringBuffer log = new StringBuffer();
  private final Thread logReader;

  KafsimProcess(List<String> arguments, String name) {
    List<String> command = new ArrayList<>(List.of(Binary.path()));
    arguments.forEach(argument -> command.add(File.separatorChar == '\\' ? escapeQuotes(argument) : argument));
    ProcessBuilder builder = new ProcessBuilder(command);
    if (!name.isEmpty()) {
      builder.environment().put("KAFSIM_EXPLORE_NAME", name);
    }
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new KafsimException(e.getMessage() + "; KAFSIM_BIN chooses the binary", e);
    }
    // A thread reads the lines because a read of a pipe cannot be interrupted.
    read(process.inputReader(UTF_8), line -> lines.add(Optional.of(line)), () -> lines.add(Optional.empty()));
    logReader = read(process.errorReader(UTF_8), this::keep, () -> {});
  }

  /** On Windows, Java leaves an argument's own quotes as they are, and a program would lose them, as in a JAAS setting. */
  static String escapeQuotes(String argument) {
    return argument.replaceAll("(\\\\*)\"", "$1$1\\\\\"");
  }

  /** Returns the next line's fields, or throws with what kafsim said as it ended. */
  Map<String, Object> next() {
    try {
      Optional<String> line = lines.take();
      if (line.isEmpty()) {
        int status = stop();
        throw new KafsimException(log.isEmpty() ? Binary.path() + " ended with status " + status + " before it was ready" : log());
      }
      if (!line.get().startsWith("{")) {
        throw new KafsimException(Binary.path() + " is not kafsim; it printed: " + line.get());
      }
      return Wire.asMap(Json.parse(line.get()), Wire::asAny);
    } catch (InterruptedException e) {
      process.destroyForcibly();
      throw KafsimException.interrupted(e);
    } catch (KafsimException e) {
      process.destroyForcibly();
      throw e;
    }
  }

  /** Tells kafsim that the test has passed, if failure is null, or why not. */
  void answer(Throwable failure) {
    String message = failure == null ? "" : failure.toString();
    String line = Json.write(Map.of("passed", failure == null, "message", message.substring(0, Math.min(message.length(), MAX_LOG))));
    try {
      process.getOutputStream().write((line + "\n").getBytes(UTF_8));
      process.getOutputStream().flush();
    } catch (IOException e) {
      return; // it has ended, which its status shows
    }
  }

  /** Returns the exit status. It waits on an interrupted thread too, so that the ports are free afterwards. */
  int stop() {
    try {
      process.getOutputStream().close();
    } catch (IOException e) {
      process.destroyForcibly(); // the pipe is broken, so it has ended
    }
    boolean interrupted = Thread.interrupted();
    try {
      if (!process.waitFor(STOP_SECONDS, TimeUnit.SECONDS)) {
        process.destroyForcibly().waitFor();
      }
      logReader.join(TimeUnit.SECONDS.toMillis(STOP_SECONDS));
      return process.exitValue();
    } catch (InterruptedException e) {
      process.destroyForcibly();
      throw KafsimException.interrupted(e);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** The end of standard error. */
  String log() {
    return log.toString().strip();
  }

  private void keep(String line) {
    System.err.println(line);
    log.append(line).append('\n').delete(0, Math.max(0, log.length() - MAX_LOG));
  }

  private static Thread read(BufferedReader reader, Consumer<String> each, Runnable end) {
    Thread thread = new Thread(() -> {
      try (reader) {
        for (String line = reader.readLine(); line != null; line = reader.readLine()) {
          each.accept(line);
        }
      } catch (IOException e) {
        return; // the process was destroyed
      } finally {
        end.run();
      }
    }, "kafsim-output");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}

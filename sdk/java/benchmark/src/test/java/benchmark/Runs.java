package benchmark;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.util.List;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** Runs a test class, in this JVM or as the main class of another. */
final class Runs {
  private Runs() {}

  public static void main(String[] args) throws ClassNotFoundException {
    millisPerTest(Class.forName(args[0]));
    System.exit(0);
  }

  static double millisPerTest(Class<?> tests) {
    var listener = new SummaryGeneratingListener();
    long began = System.nanoTime();
    LauncherFactory.create().execute(LauncherDiscoveryRequestBuilder.request().selectors(selectClass(tests)).build(), listener);
    long took = System.nanoTime() - began;
    var summary = listener.getSummary();
    if (summary.getTotalFailureCount() > 0) {
      throw new AssertionError(summary.getFailures().get(0).getException());
    }
    if (summary.getTestsSucceededCount() == 0) {
      throw new AssertionError(tests + " has no tests");
    }
    return took / 1e6 / summary.getTestsSucceededCount();
  }

  static double median(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }
}

package benchmark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.kafsim.Kafsim;
import io.github.kafsim.KafsimTest;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/** The whole cost of a test that starts a cluster, makes one call and stops it. */
class StartBenchmark {
  @KafsimTest(topics = "orders:6")
  static class OneBroker {
    @RepeatedTest(20)
    void asks(Kafsim kafsim) {
      assertEquals(6, kafsim.topic("orders").partitions().size());
    }
  }

  @KafsimTest(brokers = 3, topics = "orders:6")
  static class ThreeBrokers extends OneBroker {}

  @Test
  void run() {
    Runs.millisPerTest(OneBroker.class); // warms the JVM
    for (Class<?> tests : List.of(OneBroker.class, ThreeBrokers.class)) {
      List<Double> rounds = Stream.generate(() -> Runs.millisPerTest(tests)).limit(Integer.getInteger("rounds")).toList();
      System.out.printf("%s: %.1f ms a test%n", tests.getSimpleName(), Runs.median(rounds));
    }
  }
}

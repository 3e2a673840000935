package benchmark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.kafsim.spring.EmbeddedKafsim;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.test.context.EmbeddedKafka;
import org.springframework.test.annotation.DirtiesContext;

/** One Spring Boot test under each annotation, each time in a new JVM, from its start to its exit. */
class SpringBenchmark {
  @SpringBootApplication(proxyBeanMethods = false)
  static class Billing {
    final BlockingQueue<String> billed = new LinkedBlockingQueue<>();

    @KafkaListener(topics = "orders", groupId = "billing")
    void bill(String order) {
      billed.add(order);
    }
  }

  @SpringBootTest(classes = Billing.class, properties = {"spring.kafka.consumer.auto-offset-reset=earliest", "logging.level.root=warn"})
  @DirtiesContext
  abstract static class BillsAnOrder {
    @Test
    void bills(@Autowired KafkaTemplate<String, String> template, @Autowired Billing billing) throws InterruptedException {
      template.send("orders", "order 1");
      assertEquals("order 1", billing.billed.poll(2, TimeUnit.MINUTES));
    }
  }

  @EmbeddedKafka(topics = "orders")
  static class OnKafka extends BillsAnOrder {}

  @EmbeddedKafsim(topics = "orders")
  static class OnKafsim extends BillsAnOrder {}

  @Test
  void run() throws Exception {
    List<Double> kafka = new ArrayList<>();
    List<Double> kafsim = new ArrayList<>();
    for (int round = 0; round < Integer.getInteger("rounds"); round++) {
      kafka.add(seconds(OnKafka.class));
      kafsim.add(seconds(OnKafsim.class));
    }
    System.out.printf("@EmbeddedKafka: %.2f s%n@EmbeddedKafsim: %.2f s%nratio: %.2f%n",
        Runs.median(kafka), Runs.median(kafsim), Runs.median(kafka) / Runs.median(kafsim));
  }

  private static double seconds(Class<?> tests) throws Exception {
    Path log = Path.of("target", tests.getSimpleName() + ".log");
    long began = System.nanoTime();
    Process jvm = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-Xmx1g",
        "-cp", System.getProperty("java.class.path"), Runs.class.getName(), tests.getName())
        .redirectErrorStream(true).redirectOutput(log.toFile()).start();
    assertEquals(0, jvm.waitFor(), "see " + log);
    return (System.nanoTime() - began) / 1e9;
  }
}

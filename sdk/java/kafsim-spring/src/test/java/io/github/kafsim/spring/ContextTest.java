package io.github.kafsim.spring;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import io.github.kafsim.Kafsim;
import io.github.kafsim.KafsimException;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.context.EmbeddedKafka;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

/** Each static class is a user's test. */
class ContextTest {
  private static Kafsim seen;
  private static String healthAtClose;

  @Configuration
  static class Application {
    @Bean
    DisposableBean client(EmbeddedKafsimBroker broker) {
      return () -> healthAtClose = broker.kafsim().health().status();
    }
  }

  /** Returns the first failure, or null. */
  private static Throwable run(Class<?> tests) {
    var listener = new SummaryGeneratingListener();
    LauncherFactory.create().execute(
        LauncherDiscoveryRequestBuilder.request().selectors(DiscoverySelectors.selectClass(tests)).build(), listener);
    var summary = listener.getSummary();
    assertTrue(summary.getTestsStartedCount() + summary.getTotalFailureCount() > 0);
    return summary.getFailures().isEmpty() ? null : summary.getFailures().get(0).getException();
  }

  private static Kafsim passes(Class<?> tests) {
    Throwable failure = run(tests);
    if (failure != null) {
      throw new AssertionError(failure);
    }
    return seen;
  }

  @Test
  void hasEveryAttributeOfEmbeddedKafka() throws NoSuchMethodException {
    for (Method theirs : EmbeddedKafka.class.getDeclaredMethods()) {
      Method ours = EmbeddedKafsim.class.getMethod(theirs.getName());
      assertEquals(theirs.getReturnType(), ours.getReturnType());
      assertTrue(theirs.getName().startsWith("zk") || Objects.deepEquals(theirs.getDefaultValue(), ours.getDefaultValue()));
    }
  }

  @SpringJUnitConfig(Application.class)
  @EmbeddedKafsim(count = 3, topics = "${topic}", brokerProperties = {"num.partitions = ${partitions}", ""},
      brokerPropertiesLocation = "classpath:${file}", bootstrapServersProperty = "app.brokers")
  @TestPropertySource(properties = {"topic=orders", "partitions=4", "file=broker.properties", "max=1000",
      "spring.kafka.consumer.properties.schema.registry.url=mock://mine"})
  @DirtiesContext
  static class Configured {
    @Autowired
    private EmbeddedKafkaBroker broker;
    @Autowired
    private Kafsim kafsim;

    @Test
    void properties(@Value("${spring.embedded.kafka.brokers}") String brokers, @Autowired Environment environment) {
      seen = kafsim;
      assertEquals(kafsim.bootstrapServers(), brokers);
      assertEquals(brokers, environment.getProperty("app.brokers"));
      assertEquals(kafsim.url(), environment.getProperty("spring.kafka.properties.schema.registry.url"));
      assertEquals("mock://mine", environment.getProperty("spring.kafka.consumer.properties.schema.registry.url"));
      assertNull(environment.getProperty("spring.kafka.producer.properties.schema.registry.url"));
    }

    @Test
    void settings() {
      assertEquals(Set.of("orders"), broker.getTopics());
      assertEquals(3, kafsim.topic("orders").partitions().get(1).replicas().size());
      assertEquals(4, kafsim.createTopic("more").partitions().size());
      assertTrue(assertThrows(KafsimException.class, () -> kafsim.produce("orders", "x".repeat(2000))).getMessage().contains("1000"));
    }

    @Nested
    class Inner {
      @Test
      void parameters(Kafsim plain, @Autowired Kafsim autowired, EmbeddedKafkaBroker same) {
        assertSame(kafsim, plain);
        assertSame(kafsim, autowired);
        assertSame(broker, same);
      }
    }
  }

  @Test
  void aContextGetsItsClusterAndStopsItLast() {
    healthAtClose = null;
    Kafsim kafsim = passes(Configured.class);
    assertEquals("ok", healthAtClose);
    assertThrows(KafsimException.class, kafsim::health);
  }

  @SpringJUnitConfig(Application.class)
  @EmbeddedKafsim
  static class First {
    @Test
    void test(Kafsim kafsim, @Autowired Environment environment) {
      seen = kafsim;
      assertEquals(kafsim.bootstrapServers(), environment.getProperty("spring.kafka.bootstrap-servers"));
    }
  }

  @EmbeddedKafsim(count = 1)
  static class Equal extends First {}

  @EmbeddedKafsim(partitions = 1)
  static class Different extends First {}

  @Test
  void equalAnnotationsShareACachedContext() {
    Kafsim first = passes(First.class);
    assertNotSame(first, passes(Different.class));
    assertSame(first, passes(Equal.class));
  }

  @EmbeddedKafsim(topics = "orders")
  static class Fails {
    @Test
    void test() {
      fail("no order");
    }
  }

  @SpringJUnitConfig(Application.class)
  @DirtiesContext(classMode = DirtiesContext.ClassMode.AFTER_EACH_TEST_METHOD)
  static class FailsInAContext extends Fails {}

  @Test
  void aFailureShowsTheEvents() {
    for (Class<?> tests : Set.of(Fails.class, FailsInAContext.class)) {
      Throwable[] reports = run(tests).getSuppressed();
      assertEquals(1, reports.length);
      assertTrue(reports[0].getMessage().contains("topic-created"), reports[0].getMessage());
    }
  }

  @Configuration
  static class Broken {
    @Bean
    String broken() {
      throw new IllegalStateException("cannot start");
    }
  }

  @SpringJUnitConfig(Broken.class)
  static class CannotStart extends Fails {}

  @Test
  void aContextThatFailsLeavesNoProcess() {
    var before = ProcessHandle.current().children().collect(Collectors.toSet());
    assertTrue(run(CannotStart.class).getMessage().contains("Failed to load ApplicationContext"));
    assertEquals(before, ProcessHandle.current().children().collect(Collectors.toSet()));
  }
}

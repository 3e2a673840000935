package io.github.kafsim.spring;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;

/** Gives the context of an {@link EmbeddedKafsim} test its cluster. */
final class KafsimContextCustomizerFactory implements ContextCustomizerFactory {
  @Override
  public ContextCustomizer createContextCustomizer(Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
    EmbeddedKafsim annotation = TestContextAnnotationUtils.findMergedAnnotation(testClass, EmbeddedKafsim.class);
    return annotation == null ? null : new Customizer(annotation);
  }

  /** It is part of the key of Spring's cache, so classes with equal annotations can share a context. */
  private record Customizer(EmbeddedKafsim annotation) implements ContextCustomizer {
    @Override
    public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
      ConfigurableEnvironment environment = context.getEnvironment();
      EmbeddedKafsimBroker broker = new Attributes(annotation, environment::resolvePlaceholders).start(configuration.getTestClass());

      // The first to be registered is destroyed last, after the clients, and also if the context fails to start.
      ((DefaultSingletonBeanRegistry) context.getBeanFactory()).registerDisposableBean(EmbeddedKafkaBroker.BEAN_NAME, broker);
      context.getBeanFactory().registerSingleton(EmbeddedKafkaBroker.BEAN_NAME, broker);
      context.getBeanFactory().registerSingleton("kafsim", broker.kafsim());

      // The system properties name the latest cluster of any context. These rank just above them, and so below a test's own.
      environment.getPropertySources().addBefore(
          StandardEnvironment.SYSTEM_PROPERTIES_PROPERTY_SOURCE_NAME, new MapPropertySource("kafsim", properties(broker, environment)));
    }

    private static Map<String, Object> properties(EmbeddedKafsimBroker broker, ConfigurableEnvironment environment) {
      Map<String, Object> properties = new HashMap<>(broker.addressProperties());
      properties.put("kafsim.url", broker.kafsim().url());
      properties.put("kafsim.schema-registry-url", broker.kafsim().schemaRegistryUrl());
      // A client's own setting beats the common one, and could name a real registry. A mock that the test has chosen stays.
      for (String client : List.of("", "producer.", "consumer.", "streams.")) {
        String name = "spring.kafka." + client + "properties.schema.registry.url";
        String bracketed = "spring.kafka." + client + "properties[schema.registry.url]";
        String given = environment.resolvePlaceholders("${" + name + ":${" + bracketed + ":}}");
        if (!given.startsWith("mock://") && (client.isEmpty() || !given.isEmpty())) {
          properties.put(name, broker.kafsim().schemaRegistryUrl());
        }
      }
      return properties;
    }
  }
}

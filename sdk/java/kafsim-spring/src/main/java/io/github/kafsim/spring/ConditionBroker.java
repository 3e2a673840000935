package io.github.kafsim.spring;

import java.lang.reflect.Field;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.condition.EmbeddedKafkaCondition;
import org.springframework.util.ReflectionUtils;

/** Sets what {@link EmbeddedKafkaCondition#getBroker} returns on this thread. Spring has only a private field for that. */
final class ConditionBroker {
  private static final Field BROKERS = ReflectionUtils.findField(EmbeddedKafkaCondition.class, "BROKERS", ThreadLocal.class);

  private ConditionBroker() {}

  @SuppressWarnings("unchecked")
  static void set(EmbeddedKafkaBroker broker) {
    if (BROKERS != null) { // a later Spring without it must not fail the tests that take the broker as a parameter
      ReflectionUtils.makeAccessible(BROKERS);
      ((ThreadLocal<EmbeddedKafkaBroker>) ReflectionUtils.getField(BROKERS, null)).set(broker);
    }
  }
}

package io.github.kafsim.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.core.annotation.AliasFor;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.test.context.aot.DisabledInAotMode;

/**
 * Takes the place of {@code @EmbeddedKafka}, with the same attributes. A Spring test gets the beans {@link EmbeddedKafkaBroker} and
 * {@link io.github.kafsim.Kafsim}, which last as long as its context. Any other test class gets them as parameters.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@DisabledInAotMode
@ExtendWith(EmbeddedKafsimExtension.class)
public @interface EmbeddedKafsim {
  /** The same as {@link #count}. */
  @AliasFor("count")
  int value() default 1;

  /** The number of brokers. Their ids begin at 0. */
  @AliasFor("value")
  int count() default 1;

  /** A port for each broker, where 0 is a free one. */
  int[] ports() default {0};

  /** The partitions of each of {@link #topics}, and of a topic that is created on first use. */
  int partitions() default 2;

  /** Topics to start with, which have a replica on each broker. A Spring context resolves placeholders in them. */
  String[] topics() default {};

  /** Broker settings, each in the syntax of a properties file. A Spring context resolves placeholders in them. */
  String[] brokerProperties() default {};

  /** A resource with more settings, such as {@code classpath:broker.properties}. {@link #brokerProperties} beat them. */
  String brokerPropertiesLocation() default "";

  /** The property that gets the brokers' addresses, beside {@code spring.embedded.kafka.brokers}. */
  String bootstrapServersProperty() default EmbeddedKafsimBroker.BOOT_PROPERTY;

  /** The seconds that {@code addTopics} waits. */
  int adminTimeout() default EmbeddedKafkaBroker.DEFAULT_ADMIN_TIMEOUT;

  /** Any other flags of the binary, such as {@code "--kafka-version=3.9"}. Only kafsim has this attribute. */
  String[] args() default {};

  /** Has no effect. */
  boolean controlledShutdown() default false;

  /** Has no effect. It is from Spring Kafka 3, as are the three for ZooKeeper. */
  boolean kraft() default false;

  /** Has no effect. */
  int zookeeperPort() default 0;

  /** Has no effect. */
  int zkConnectionTimeout() default 0;

  /** Has no effect. */
  int zkSessionTimeout() default 0;
}

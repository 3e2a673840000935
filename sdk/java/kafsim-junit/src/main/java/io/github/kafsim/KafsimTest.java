package io.github.kafsim;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Gives each test a cluster of its own, in every parameter and unassigned field of the type {@link Kafsim}.
 * Put it on a class, or on a method beside {@code @Test}. The nearest one applies: the method's, the class's, then an enclosing class's.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ExtendWith(KafsimExtension.class)
public @interface KafsimTest {
  /** The number of brokers. By default it is 1, or 3 to explore, or that of the plan or the config. */
  int brokers() default 0;

  /** Topics to start with, each as NAME[:PARTITIONS[:REPLICAS]]. */
  String[] topics() default {};

  /** Kafka's broker settings, each as KEY=VALUE. */
  String[] settings() default {};

  /** Any other flags of the binary, such as {@code "--config=src/test/kafsim.yaml"}. */
  String[] args() default {};

  /** Whether a test fails if the audit does. */
  boolean audit() default false;

  /** Whether a class and its nested classes have one cluster, which constructors, static fields and {@code @BeforeAll} can then take. */
  boolean shared() default false;
}

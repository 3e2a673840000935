package io.github.kafsim;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * In place of {@code @Test}, runs a test again and again, each time on a new cluster that does one thing which Kafka does to its
 * clients. It fails with the smallest plan that breaks the test. The nearest {@link KafsimTest}, if any, describes the clusters.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@TestTemplate
@Execution(ExecutionMode.SAME_THREAD)
@ExtendWith({KafsimExtension.class, ExploreExtension.class})
public @interface KafsimExplore {
  /** The most plans to try; 60 by default. Calm runs, confirming and shrinking come on top. */
  int runs() default 0;

  /** Tries only these: a disturbance, or client=, topic=, group= or api= with a name. */
  String[] only() default {};

  /** Leaves these out, named as for {@link #only}. */
  String[] skip() default {};

  /** Any other flags of {@code kafsim explore}, such as {@code "--for=2m"} or {@code "--out=target/plans"}. */
  String[] args() default {};
}

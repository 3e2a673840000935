package io.github.kafsim;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * In place of {@code @Test}, runs a test on a cluster that follows a saved plan. It also fails if a write is lost in silence,
 * or a step never fires. The nearest {@link KafsimTest}, if any, describes the cluster.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Test
@ExtendWith(KafsimExtension.class)
public @interface KafsimReplay {
  /** The plan's path, from the working directory. */
  String value();
}

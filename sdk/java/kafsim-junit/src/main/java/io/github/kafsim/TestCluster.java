package io.github.kafsim;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.commons.support.AnnotationSupport;

/** The nearest {@link KafsimTest} of a test or a class, and the context that has it. */
record TestCluster(KafsimTest annotation, ExtensionContext owner) {
  private static final Pattern INVOCATION = Pattern.compile("invocation:#(\\d+)]");

  @KafsimTest
  private interface Defaults {}

  static TestCluster of(ExtensionContext context) {
    for (ExtensionContext at = context; at != null; at = at.getParent().orElse(null)) {
      Optional<KafsimTest> found = AnnotationSupport.findAnnotation(at.getElement(), KafsimTest.class);
      if (found.isPresent()) {
        return new TestCluster(found.get(), at);
      }
    }
    return new TestCluster(Defaults.class.getAnnotation(KafsimTest.class), context);
  }

  /** Returns a name that is the same in every run, such as shop.OrderTest.pays[2]. */
  static String name(ExtensionContext context) {
    StringBuilder name = new StringBuilder(context.getRequiredTestClass().getName());
    context.getTestMethod().ifPresent(method -> name.append('.').append(method.getName()));
    for (Matcher invocation = INVOCATION.matcher(context.getUniqueId()); invocation.find();) {
      name.append('[').append(invocation.group(1)).append(']');
    }
    return name.toString();
  }

  boolean shared() {
    return annotation.shared() && owner.getTestMethod().isEmpty();
  }

  StartOptions describe(StartOptions options) {
    if (annotation.brokers() != 0) {
      options.brokers(annotation.brokers());
    }
    return options.topics(annotation.topics()).settings(annotation.settings()).args(annotation.args());
  }
}

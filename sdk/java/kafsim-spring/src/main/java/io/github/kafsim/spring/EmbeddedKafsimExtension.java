package io.github.kafsim.spring;

import io.github.kafsim.Kafsim;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestInstanceFactoryContext;
import org.junit.jupiter.api.extension.TestInstancePreConstructCallback;
import org.junit.platform.commons.support.AnnotationSupport;
import org.springframework.beans.factory.annotation.ParameterResolutionDelegate;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.test.context.junit.jupiter.SpringExtension;

/** Resolves the parameters of an {@link EmbeddedKafsim} test, and runs the cluster of a class that has no Spring context. */
final class EmbeddedKafsimExtension implements BeforeAllCallback, TestInstancePreConstructCallback, BeforeEachCallback,
    AfterEachCallback, AfterAllCallback, ParameterResolver {
  private static final ExtensionContext.Namespace NAMESPACE = ExtensionContext.Namespace.create(EmbeddedKafsimExtension.class);

  @Override
  public void beforeAll(ExtensionContext context) {
    expose(context);
  }

  /** A field's initializer may ask for the broker, and with one instance for the class that comes before beforeAll. */
  @Override
  public void preConstructTestInstance(TestInstanceFactoryContext factory, ExtensionContext context) {
    expose(context);
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    expose(context);
  }

  private static void expose(ExtensionContext context) {
    if (!hasSpring(context)) {
      ConditionBroker.set(broker(context));
    }
  }

  @Override
  public void afterEach(ExtensionContext context) {
    if (!hasSpring(context)) {
      context.getExecutionException().ifPresent(broker(context)::report);
    }
  }

  @Override
  public void afterAll(ExtensionContext context) {
    EmbeddedKafsimBroker broker = context.getStore(NAMESPACE).remove(context.getUniqueId(), EmbeddedKafsimBroker.class);
    if (broker != null) {
      ConditionBroker.set(null);
      broker.destroy();
    }
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    Class<?> type = parameter.getParameter().getType();
    if (type != Kafsim.class && type != EmbeddedKafkaBroker.class && type != EmbeddedKafsimBroker.class) {
      return false;
    }
    // JUnit refuses a parameter that two extensions claim, and Spring claims those that it can autowire.
    return !hasSpring(context) || parameter.getDeclaringExecutable() instanceof Method
        && !ParameterResolutionDelegate.isAutowirable(parameter.getParameter(), parameter.getIndex());
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    EmbeddedKafsimBroker broker = hasSpring(context)
        ? SpringExtension.getApplicationContext(context).getBean(EmbeddedKafkaBroker.BEAN_NAME, EmbeddedKafsimBroker.class)
        : broker(context);
    return parameter.getParameter().getType() == Kafsim.class ? broker.kafsim() : broker;
  }

  /** Returns the cluster of the nearest class with the annotation. A constructor may ask before beforeAll does. */
  private static EmbeddedKafsimBroker broker(ExtensionContext context) {
    EmbeddedKafsim annotation = context.getTestMethod().isPresent() ? null
        : AnnotatedElementUtils.findMergedAnnotation(context.getRequiredTestClass(), EmbeddedKafsim.class);
    if (annotation == null) {
      return broker(context.getParent().orElseThrow());
    }
    EmbeddedKafsimBroker broker = context.getStore(NAMESPACE).get(context.getUniqueId(), EmbeddedKafsimBroker.class);
    if (broker == null) {
      broker = new Attributes(annotation, UnaryOperator.identity()).start(context.getRequiredTestClass());
      context.getStore(NAMESPACE).put(context.getUniqueId(), broker);
    }
    return broker;
  }

  private static boolean hasSpring(ExtensionContext context) {
    return AnnotationSupport.findRepeatableAnnotations(context.getTestClass(), ExtendWith.class).stream()
        .flatMap(extendWith -> Arrays.stream(extendWith.value())).anyMatch(SpringExtension.class::isAssignableFrom)
        || context.getParent().filter(EmbeddedKafsimExtension::hasSpring).isPresent();
  }
}

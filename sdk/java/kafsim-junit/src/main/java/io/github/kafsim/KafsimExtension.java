package io.github.kafsim;

import java.lang.reflect.Field;
import java.util.Optional;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.junit.platform.commons.support.AnnotationSupport;
import org.opentest4j.TestAbortedException;

/** Starts, injects and stops the clusters. All its state is in JUnit's stores, so tests can run in parallel. */
final class KafsimExtension implements BeforeAllCallback, AfterAllCallback, BeforeEachCallback, AfterEachCallback,
    ParameterResolver, TestExecutionExceptionHandler {
  private static final ExtensionContext.Namespace NAMESPACE = ExtensionContext.Namespace.create(KafsimExtension.class);
  private static final String NEEDS_SHARED =
      "each test has its own Kafsim, so %s cannot take one: use an instance field or @BeforeEach, or @KafsimTest(shared = true)";

  /** A test's or a class's use of a cluster. */
  private static final class Use {
    final Kafsim kafsim;
    final KafsimFields fields = new KafsimFields();
    boolean owned;
    /** The process that follows a plan, which judges the test, and the test's failure until then. */
    KafsimProcess replay;
    Throwable held;

    Use(Kafsim kafsim) {
      this.kafsim = kafsim;
    }
  }

  @Override
  public void beforeAll(ExtensionContext context) throws IllegalAccessException {
    Class<?> type = context.getRequiredTestClass();
    if (!TestCluster.of(context).shared()) {
      for (Field field : KafsimFields.of(type, true)) {
        field.setAccessible(true);
        if (field.get(null) == null) {
          throw new ExtensionConfigurationException(NEEDS_SHARED.formatted("the static field " + field.getName()));
        }
      }
      return;
    }
    Use use = classUse(context);
    use.fields.fill(type, null, use.kafsim, null);
    if (context.getTestInstance().isPresent()) {
      use.fields.fill(type, context.getRequiredTestInstance(), use.kafsim, null);
    }
  }

  @Override
  public void afterAll(ExtensionContext context) throws IllegalAccessException {
    Use use = take(context);
    if (use != null) {
      use.fields.restore();
      if (use.owned) {
        use.kafsim.close();
      }
    }
  }

  @Override
  public void beforeEach(ExtensionContext context) throws IllegalAccessException {
    Use use = startForTest(context);
    context.getStore(NAMESPACE).put(context.getUniqueId(), use);
    Kafsim replaced = enclosingShared(context);
    for (Object instance : context.getRequiredTestInstances().getAllInstances()) {
      use.fields.fill(instance.getClass(), instance, use.kafsim, replaced);
    }
  }

  @Override
  public void handleTestExecutionException(ExtensionContext context, Throwable failure) throws Throwable {
    Use use = find(context);
    if (use.replay == null || failure instanceof TestAbortedException) {
      throw failure;
    }
    use.held = failure; // a test may rightly fail on a write that is refused for good
  }

  @Override
  public void afterEach(ExtensionContext context) throws IllegalAccessException {
    Use use = take(context);
    if (use == null) {
      return;
    }
    use.fields.restore();
    Throwable failure = use.held == null ? context.getExecutionException().orElse(null) : use.held;
    try {
      if (failure == null && TestCluster.of(context).annotation().audit()) {
        use.kafsim.assertAuditClean();
      } else if (failure != null && !(failure instanceof TestAbortedException)) {
        use.kafsim.addReportTo(failure);
      }
    } finally {
      if (use.replay != null) {
        judge(use.replay, failure);
      } else if (use.owned) {
        use.kafsim.close();
      }
    }
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Kafsim.class;
  }

  @Override
  public Kafsim resolveParameter(ParameterContext parameter, ExtensionContext context) {
    if (context.getTestMethod().isPresent() && find(context) != null) {
      return find(context).kafsim;
    }
    if (!TestCluster.of(context).shared()) {
      throw new ExtensionConfigurationException(NEEDS_SHARED.formatted(parameter.getDeclaringExecutable().getName()));
    }
    return classUse(TestCluster.of(context).owner()).kafsim;
  }

  private static Use startForTest(ExtensionContext context) {
    Kafsim explored = ExploreExtension.cluster(context);
    if (explored != null) {
      return new Use(explored);
    }
    TestCluster cluster = TestCluster.of(context);
    Optional<KafsimReplay> replay = AnnotationSupport.findAnnotation(context.getElement(), KafsimReplay.class);
    if (replay.isEmpty()) {
      return cluster.shared() ? new Use(classUse(cluster.owner()).kafsim) : start(cluster, context);
    }
    StartOptions options = cluster.describe(new StartOptions().args("--embedded", "--plan=" + replay.get().value()));
    KafsimProcess process = new KafsimProcess(options.arguments, TestCluster.name(context));
    Use use = new Use(Kafsim.of(process.next(), null));
    use.replay = process;
    return use;
  }

  /** A constructor may ask for a shared cluster before beforeAll does. */
  private static Use classUse(ExtensionContext context) {
    TestCluster cluster = TestCluster.of(context);
    Use use = find(context);
    if (use == null) {
      use = cluster.owner() == context ? start(cluster, context) : new Use(classUse(cluster.owner()).kafsim);
      context.getStore(NAMESPACE).put(context.getUniqueId(), use);
    }
    return use;
  }

  private static Kafsim enclosingShared(ExtensionContext context) {
    ExtensionContext parent = context.getParent().orElse(null);
    if (parent == null) {
      return null;
    }
    return find(parent) == null ? enclosingShared(parent) : find(parent).kafsim;
  }

  private static Use start(TestCluster cluster, ExtensionContext context) {
    Use use = new Use(Kafsim.start(options -> cluster.describe(options).name(TestCluster.name(context))));
    use.owned = true;
    return use;
  }

  private static void judge(KafsimProcess replay, Throwable failure) {
    replay.answer(failure);
    if (replay.stop() != 0 && !(failure instanceof TestAbortedException)) {
      throw new AssertionError(replay.log(), failure);
    }
  }

  private static Use find(ExtensionContext context) {
    return context.getStore(NAMESPACE).get(context.getUniqueId(), Use.class);
  }

  private static Use take(ExtensionContext context) {
    return context.getStore(NAMESPACE).remove(context.getUniqueId(), Use.class);
  }
}

package io.github.kafsim;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import org.junit.platform.commons.support.AnnotationSupport;
import org.opentest4j.TestAbortedException;

/**
 * Makes each run of a search an invocation of the test, with its own instance, {@code @BeforeEach} and {@code @AfterEach}.
 * JUnit asks for the next invocation only when one has ended. If the search fails, one more invocation reports that.
 */
final class ExploreExtension implements TestTemplateInvocationContextProvider {
  private static final ExtensionContext.Namespace NAMESPACE = ExtensionContext.Namespace.create(ExploreExtension.class);

  /** Returns the cluster of the run under way, or null outside a search. It throws the search's failure in the last invocation. */
  static Kafsim cluster(ExtensionContext context) {
    Search search = context.getStore(NAMESPACE).get(Search.class, Search.class);
    if (search != null && search.failure != null) {
      throw search.failure;
    }
    return search == null ? null : search.run.kafsim;
  }

  @Override
  public boolean supportsTestTemplate(ExtensionContext context) {
    return AnnotationSupport.isAnnotated(context.getElement(), KafsimExplore.class);
  }

  @Override
  public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext context) {
    KafsimExplore explore = AnnotationSupport.findAnnotation(context.getElement(), KafsimExplore.class).orElseThrow();
    String name = TestCluster.name(context);
    StartOptions options = TestCluster.of(context).describe(new StartOptions().args("explore", "--embedded", "--name=" + name));
    if (explore.runs() != 0) {
      options.args("--runs=" + explore.runs());
    }
    options.each("--only=", explore.only()).each("--skip=", explore.skip()).args(explore.args());
    Search search = new Search(new KafsimProcess(options.arguments, name));
    context.getStore(NAMESPACE).put(Search.class, search);
    return Stream.generate(search::next).takeWhile(Objects::nonNull).onClose(search.process::stop);
  }

  private static final class Search {
    private final KafsimProcess process;
    private int runs;
    private ExploreRun run;
    private Throwable firstFailure;
    private AssertionError failure;

    Search(KafsimProcess process) {
      this.process = process;
    }

    TestTemplateInvocationContext next() {
      if (failure != null) {
        return null;
      }
      if (run != null) {
        if (runs == 1 && run.skipped()) {
          throw new TestAbortedException("the first run was skipped, so there is nothing to explore");
        }
        firstFailure = firstFailure == null ? run.failure() : firstFailure;
        process.answer(run.failure());
      }
      Map<String, Object> line = process.next();
      if (line.containsKey("report")) {
        return finish(line);
      }
      run = new ExploreRun(Kafsim.of(line, null), Wire.asLong(line.get("timeoutMs")));
      return new Invocation("run " + ++runs, List.of(run));
    }

    private TestTemplateInvocationContext finish(Map<String, Object> line) {
      StringBuilder text = new StringBuilder(Wire.asString(line.get("text")).strip());
      if (process.stop() == 0) {
        System.out.println(text);
        return null;
      }
      List<String> plans = Wire.asList(((Map<?, ?>) line.get("report")).get("failures"), json -> (String) ((Map<?, ?>) json).get("plan"));
      plans.forEach(plan -> text.append("\nTo replay: @KafsimReplay(\"").append(plan.replace('\\', '/')).append("\")"));
      failure = plans.isEmpty()
          ? new AssertionError((text + "\n" + process.log()).strip(), firstFailure)
          : new AssertionError(text.toString());
      failure.setStackTrace(new StackTraceElement[0]);
      return new Invocation("report", List.of());
    }
  }

  private record Invocation(String name, List<Extension> extensions) implements TestTemplateInvocationContext {
    @Override
    public String getDisplayName(int index) {
      return name;
    }

    @Override
    public List<Extension> getAdditionalExtensions() {
      return extensions;
    }
  }
}

package io.github.kafsim.spring;

import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestExecutionListener;

/** Adds the cluster's report to the failure of a Spring test, under any test framework. */
final class ReportListener implements TestExecutionListener {
  @Override
  public void afterTestExecution(TestContext context) {
    Throwable failure = context.getTestException();
    if (failure != null && context.hasApplicationContext()) {
      context.getApplicationContext().getBeansOfType(EmbeddedKafsimBroker.class, false, false).values()
          .forEach(broker -> broker.report(failure));
    }
  }
}

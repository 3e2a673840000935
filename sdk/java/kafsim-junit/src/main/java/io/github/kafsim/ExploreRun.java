package io.github.kafsim;

import java.util.Timer;
import java.util.TimerTask;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.LifecycleMethodExecutionExceptionHandler;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.junit.jupiter.api.extension.TestWatcher;
import org.opentest4j.TestAbortedException;

/** One run of a search. The explorer decides what a failure means, so JUnit is told only that the run was aborted. */
final class ExploreRun implements BeforeEachCallback, AfterEachCallback, TestExecutionExceptionHandler,
    LifecycleMethodExecutionExceptionHandler, TestWatcher {
  /** Closing a client may block again, so a test that hangs is interrupted this often. */
  private static final long INTERRUPT_MILLIS = 1000;

  final Kafsim kafsim;
  private final long timeoutMillis;
  private Timer timer;
  private boolean over;
  private boolean hung;
  private boolean ended;
  private Throwable failure;

  ExploreRun(Kafsim kafsim, long timeoutMillis) {
    this.kafsim = kafsim;
    this.timeoutMillis = timeoutMillis;
  }

  /** Whether a filter, a condition or an assumption of the test's own kept it from running. */
  boolean skipped() {
    return !ended && failure == null;
  }

  /** Why the run failed, or null. A run that an assumption aborts has shown no mistake. */
  synchronized Throwable failure() {
    return hung ? new AssertionError("the test did not end in " + timeoutMillis + " ms") : failure;
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    if (timeoutMillis == 0) {
      return;
    }
    Thread test = Thread.currentThread();
    timer = new Timer("kafsim-timeout", true);
    timer.schedule(new TimerTask() {
      @Override
      public void run() {
        interrupt(test);
      }
    }, timeoutMillis, INTERRUPT_MILLIS);
  }

  private synchronized void interrupt(Thread test) {
    if (!over) {
      hung = true;
      test.interrupt();
    }
  }

  @Override
  public synchronized void afterEach(ExtensionContext context) {
    over = true;
    if (timer != null) {
      timer.cancel();
      Thread.interrupted();
    }
    if (failure == null && context.getExecutionException().isEmpty() && TestCluster.of(context).annotation().audit()) {
      try {
        kafsim.assertAuditClean();
      } catch (AssertionError e) {
        throw abort(e);
      }
    }
  }

  @Override
  public void handleTestExecutionException(ExtensionContext context, Throwable thrown) {
    throw abort(thrown);
  }

  @Override
  public void handleBeforeEachMethodExecutionException(ExtensionContext context, Throwable thrown) {
    throw abort(thrown);
  }

  @Override
  public void handleAfterEachMethodExecutionException(ExtensionContext context, Throwable thrown) {
    throw abort(thrown);
  }

  @Override
  public void testSuccessful(ExtensionContext context) {
    ended = true;
  }

  @Override
  public void testFailed(ExtensionContext context, Throwable thrown) {
    abort(thrown);
  }

  private TestAbortedException abort(Throwable thrown) {
    if (thrown instanceof TestAbortedException own) {
      return own;
    }
    failure = failure == null ? thrown : failure;
    return new TestAbortedException("this run failed, and the search goes on: " + thrown, thrown);
  }
}

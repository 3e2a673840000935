package io.github.kafsim;

import static io.github.kafsim.Support.charge;
import static io.github.kafsim.Support.contains;
import static io.github.kafsim.Support.failure;
import static io.github.kafsim.Support.passes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each static class is a user's test. */
class ExploreTest {
  private static final String OUT = "--out=target/explore";
  private static final String AFRESH = "--resume=false";
  private static final String LOST_RESPONSE = "src/test/resources/plans/lost-response.yaml";
  private static final String GIVE_UP = "src/test/resources/plans/give-up.yaml";

  @AfterEach
  void noProcessIsLeft() {
    assertEquals(List.of(), ProcessHandle.current().children().toList());
  }

  /** It charges before the test and checks after it, so a search that left either out would find nothing. */
  @KafsimTest(topics = "charges")
  static class Careless {
    private Kafsim kafsim;
    private boolean used;

    @BeforeEach
    void before() throws Exception {
      charge(kafsim, false);
    }

    @KafsimExplore(runs = 1, only = "lost-response", args = {OUT, AFRESH})
    void chargesOnce() {
      assertFalse(used);
      used = true;
      assertEquals(3, kafsim.status().brokers().size());
    }

    @AfterEach
    void after() {
      assertEquals(1, kafsim.values("charges").size());
    }
  }

  @Test
  void aSearchFailsOnceWithItsPlan() throws Exception {
    String report = failure(Careless.class);
    contains(report, "Careless.chargesOnce fails when the answer to the first Produce of client billing", "expected: <1> but was: <2>");
    var plan = Pattern.compile("@KafsimReplay\\(\"(.+)\"\\)").matcher(report);
    assertTrue(plan.find(), report);
    contains(Files.readString(Path.of(plan.group(1))), "do: lost-response");
  }

  @KafsimTest(topics = "charges", audit = true)
  static class Careful {
    @KafsimExplore(runs = 1, only = "lost-response", args = {OUT, AFRESH})
    void explored(Kafsim kafsim) throws Exception {
      replayed(kafsim);
    }

    @KafsimReplay(LOST_RESPONSE)
    void replayed(Kafsim kafsim) throws Exception {
      charge(kafsim, true);
      assertEquals(1, kafsim.values("charges").size());
    }

    @KafsimReplay(GIVE_UP)
    void reportsARefusal(Kafsim kafsim) throws Exception {
      charge(kafsim, true);
    }
  }

  @Test
  void aCorrectTestPasses() {
    assertEquals(2 + 1 + 2, passes(Careful.class), "two calm runs, a plan and two replays");
  }

  static class FailsAnyway {
    @KafsimExplore(args = {OUT, AFRESH})
    void test() {
      fail("always");
    }
  }

  static class Hangs {
    @KafsimExplore(args = {OUT, AFRESH, "--timeout=100ms"})
    void test() throws InterruptedException {
      new CountDownLatch(1).await();
    }
  }

  static class Misspelled {
    @KafsimExplore(only = "lost-respons")
    void test() {}
  }

  static class Assumes {
    @KafsimExplore(args = {OUT, AFRESH})
    void test() {
      abort("not here");
    }
  }

  @Test
  void aSearchThatCannotBeginSaysWhy() {
    contains(failure(FailsAnyway.class), "no disturbance", "Caused by: org.opentest4j.AssertionFailedError: always");
    contains(failure(Hangs.class), "did not end in 100 ms");
    contains(failure(Misspelled.class), "lost-response");
    assertEquals(0, passes(Assumes.class));
  }

  @KafsimTest(topics = "charges")
  static class ReplaysADuplicate {
    @KafsimReplay(LOST_RESPONSE)
    void test(Kafsim kafsim) throws Exception {
      charge(kafsim, false);
      assertEquals(1, kafsim.values("charges").size());
    }
  }

  @KafsimTest(topics = "charges")
  static class ReplaysASilentLoss {
    @KafsimReplay(GIVE_UP)
    void test(Kafsim kafsim) {
      assertThrows(ExecutionException.class, () -> charge(kafsim, true));
    }
  }

  static class ReplaysNothing {
    @KafsimReplay(LOST_RESPONSE)
    void test() {}
  }

  @Test
  void aReplayFailsAsTheSearchWould() {
    contains(failure(ReplaysADuplicate.class), "expected: <1> but was: <2>", "error duplicate-write");
    contains(failure(ReplaysASilentLoss.class), "give-up");
    contains(failure(ReplaysNothing.class), "never fired");
  }
}

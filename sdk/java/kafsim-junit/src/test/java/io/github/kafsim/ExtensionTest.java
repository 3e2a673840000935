package io.github.kafsim;

import static io.github.kafsim.Support.contains;
import static io.github.kafsim.Support.failure;
import static io.github.kafsim.Support.passes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.fail;

import java.util.List;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/** Each static class is a user's test. */
class ExtensionTest {
  @AfterEach
  void noProcessIsLeft() {
    assertEquals(List.of(), ProcessHandle.current().children().toList());
  }

  @KafsimTest(brokers = 2, topics = "t")
  static class Separate {
    private static final CyclicBarrier AT_ONCE = new CyclicBarrier(2);

    private Kafsim field;

    @BeforeEach
    void write(Kafsim kafsim, TestInfo test) {
      kafsim.produce("t", test.getDisplayName());
    }

    @AfterEach
    void seesOnlyItsOwn(TestInfo test) {
      assertEquals(List.of(test.getDisplayName()), field.values("t"));
    }

    @RepeatedTest(2)
    void overlaps(Kafsim kafsim) throws Exception {
      AT_ONCE.await();
      assertSame(field, kafsim);
    }

    @Test
    @KafsimTest(brokers = 3, topics = "t")
    void methodWins() {
      assertEquals(3, field.status().brokers().size());
    }

    @Nested
    class Inherits {
      @Test
      void test(Kafsim kafsim) {
        assertEquals(2, kafsim.status().brokers().size());
      }
    }

    @Nested
    @KafsimTest(topics = "t")
    class Overrides {
      @Test
      void test() {
        assertEquals(1, field.status().brokers().size());
      }
    }
  }

  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  static class OneInstance {
    private Kafsim field;

    @RepeatedTest(2)
    @KafsimTest
    void fieldFollowsTheTest(Kafsim kafsim) {
      assertSame(kafsim, field);
    }

    @Test
    void hasNone() {
      assertNull(field);
    }
  }

  @Test
  void eachTestHasItsOwnCluster() {
    assertEquals(8, passes(Separate.class, OneInstance.class));
  }

  @KafsimTest(shared = true, topics = "t")
  static class Shared {
    private static Kafsim shared;

    private final Kafsim constructed;

    Shared(Kafsim kafsim) {
      constructed = kafsim;
    }

    @BeforeAll
    static void first(Kafsim kafsim) {
      assertSame(shared, kafsim);
    }

    @AfterAll
    static void last() {
      assertEquals(List.of("a", "a", "a"), shared.values("t"));
    }

    @RepeatedTest(2)
    void writes(Kafsim kafsim) {
      assertSame(constructed, kafsim);
      kafsim.produce("t", "a");
    }

    @Nested
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    class Inner {
      private Kafsim field;

      @BeforeAll
      void writes() {
        field.produce("t", "a");
      }

      @Test
      @KafsimTest
      void hasItsOwn(Kafsim kafsim) {
        assertNotSame(shared, kafsim);
        assertSame(field, kafsim);
      }
    }
  }

  @Test
  void aClassSharesOne() {
    assertEquals(3, passes(Shared.class));
  }

  @KafsimTest
  static class AsksTooEarly {
    @BeforeAll
    static void first(Kafsim kafsim) {}

    @Test
    void test() {}
  }

  @KafsimTest
  static class HasAStaticField {
    private static Kafsim kafsim;

    @Test
    void test() {}
  }

  @KafsimTest(topics = "t:many")
  static class CannotStart {
    @Test
    void test() {}
  }

  @Test
  void aMistakeInTheSetUpIsExplained() {
    contains(failure(AsksTooEarly.class), "so first cannot take one", "shared = true");
    contains(failure(HasAStaticField.class), "the static field kafsim");
    contains(failure(CannotStart.class), "KafsimException: kafsim: ", "many");
  }

  @KafsimTest(topics = "charges")
  static class Fails {
    @Test
    void test(Kafsim kafsim) throws Exception {
      Support.chargeTwice(kafsim);
      fail("charged twice");
    }
  }

  @KafsimTest(topics = "t")
  static class TimesOut {
    @Test
    @Timeout(1)
    void test(Kafsim kafsim) {
      kafsim.waitRecords("t", 1);
    }
  }

  @Test
  void aFailureShowsFindingsAndEvents() {
    contains(failure(Fails.class), "charged twice", "the audit found:\n  error duplicate-write", "fault-hit: ");
    contains(failure(TimesOut.class), "timed out after 1 second", "the audit has no findings", "topic-created");
  }

  @KafsimTest(topics = "charges", audit = true)
  static class Audited {
    @Test
    void careless(Kafsim kafsim) throws Exception {
      Support.chargeTwice(kafsim);
    }

    @Test
    void careful(Kafsim kafsim) throws Exception {
      Support.charge(kafsim, true);
    }
  }

  @Test
  void theAuditCanFailATest() {
    contains(failure(Audited.class), "the audit failed", "duplicate-write");
  }
}

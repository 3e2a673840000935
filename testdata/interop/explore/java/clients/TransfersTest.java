package apps;

import static org.junit.Assert.assertEquals;

import java.util.List;
import org.junit.Test;

public final class TransfersTest {
  @Test(timeout = Fixtures.PATIENCE_MS)
  public void theStatementShowsEachTransferOnce() throws Exception {
    Transfers.book(Fixtures.createTopic("bookings"), List.of("rent", "wages", "tax"));
    assertEquals(
        List.of("debit rent", "credit rent", "debit wages", "credit wages", "debit tax", "credit tax"),
        Transfers.statement("bookings", "credit tax"));
  }
}

package apps;

import static org.junit.Assert.assertEquals;

import java.util.Set;
import org.junit.Test;

public final class SettlementTest {
  @Test(timeout = Fixtures.PATIENCE_MS)
  public void everyTradeIsSettled() throws Exception {
    var trades = Fixtures.numbered("trade", 20);
    Fixtures.write(Fixtures.createTopic("trades"), trades);
    assertEquals(Set.copyOf(trades), Settlement.settle("trades", trades.size()));
  }
}

package apps;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.util.UUID;
import org.junit.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;

public final class OutboxTest {
  @Test(timeout = Fixtures.PATIENCE_MS)
  public void theRelayEmptiesTheOutbox() throws Exception {
    var orders = Fixtures.createTopic("orders-" + UUID.randomUUID());
    var refunds = Fixtures.createTopic("refunds-" + UUID.randomUUID());
    var application = new SpringApplicationBuilder(Outbox.class).properties(
        "spring.main.banner-mode=off",
        "logging.level.root=warn",
        "spring.kafka.bootstrap-servers=" + Settings.BOOTSTRAP,
        "spring.kafka.producer.properties.linger.ms=0");
    try (var context = application.run()) {
      var outbox = context.getBean(Outbox.class);
      for (int n = 0; n < 200; n++) {
        assertEquals(n, outbox.place(orders, "order-" + n));
        if (n == 120) {
          outbox.refunds.add("refund of order-7");
          outbox.relay(refunds);
        }
      }
      assertTrue(outbox.refunds.isEmpty());
    }
  }
}

package orders;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.test.annotation.DirtiesContext;

@SpringBootTest(properties = "spring.kafka.consumer.auto-offset-reset=earliest")
@DirtiesContext // closes the listeners before the next class resets the cluster
class BillingTest {
  @Autowired Billing billing;
  @Autowired KafkaTemplate<String, String> template;

  @BeforeAll
  static void reset() throws Exception {
    Kafsim.post("/v1/reset", "{}");
  }

  @Test
  void billsAnOrder() throws Exception {
    Kafsim.post("/v1/groups/billing/wait", "{\"members\": 2}");
    template.send("orders", "order 1").get();
    Kafsim.post("/v1/groups/billing/wait", "{\"lag\": 0}");

    assertEquals(List.of("order 1"), billing.billed);
  }
}

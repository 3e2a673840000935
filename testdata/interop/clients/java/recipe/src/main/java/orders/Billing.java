package orders;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.kafka.annotation.KafkaListener;

/** The application under test. */
@SpringBootApplication(proxyBeanMethods = false)
class Billing {
  final List<String> billed = new CopyOnWriteArrayList<>();

  @KafkaListener(topics = "orders", groupId = "billing", concurrency = "2")
  void bill(String order) {
    billed.add(order);
  }
}

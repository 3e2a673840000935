package kafsim.spring;

import java.io.IOException;
import java.util.Map;
import kafsim.common.Job;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ShareKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultShareConsumerFactory;

/** A share listener. It is no component, so that Application's scan passes it over. */
@EnableKafka
public class ShareApplication {
  private final Job job;

  ShareApplication(Job job) {
    this.job = job;
  }

  @KafkaListener(topics = "${app.topic}", groupId = "${spring.kafka.consumer.group-id}", containerFactory = "shareContainers")
  void receive(ConsumerRecord<String, String> record) {
    job.received(record);
  }

  @Bean
  static ShareKafkaListenerContainerFactory<String, String> shareContainers(Job job) throws IOException {
    String text = StringDeserializer.class.getName();
    var settings = job.spec.settings(Map.of("key.deserializer", text, "value.deserializer", text));
    return new ShareKafkaListenerContainerFactory<>(new DefaultShareConsumerFactory<>(settings));
  }
}

package kafsim.spring;

import java.util.Collection;
import kafsim.common.Job;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.kafka.autoconfigure.DefaultKafkaConsumerFactoryCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.TopicBuilder;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;

/** Declares its output topic, listens on two threads and forwards each record there. */
@SpringBootApplication(proxyBeanMethods = false)
class Application {
  private final Job job;
  private final KafkaTemplate<String, String> template;

  Application(Job job, KafkaTemplate<String, String> template) {
    this.job = job;
    this.template = template;
  }

  @KafkaListener(topics = "${app.topic}", concurrency = "2")
  void forward(ConsumerRecord<String, String> record) {
    template.send(job.spec.output(), record.partition(), record.key(), record.value()).join();
    job.received(record);
  }

  @Bean
  static NewTopic output(Job job) {
    return TopicBuilder.name(job.spec.output()).partitions(job.spec.partitions()).replicas(3).build();
  }

  @Bean
  static DefaultKafkaConsumerFactoryCustomizer metadataFirst(Job job) {
    return factory -> factory.addPostProcessor(consumer -> {
      job.loadMetadata(consumer);
      return consumer;
    });
  }

  @Bean
  static ConsumerAwareRebalanceListener rebalanceListener(Job job) {
    return new ConsumerAwareRebalanceListener() {
      @Override
      public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        job.emit("assigned", partitions);
      }

      @Override
      public void onPartitionsRevokedAfterCommit(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        job.emit("revoked", partitions);
      }

      @Override
      public void onPartitionsLost(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        job.emit("lost", partitions);
      }
    };
  }
}

package kafsim.spring;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import kafsim.common.Job;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Starts one Spring Boot application context for each job. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws IOException {
    Job.serve(Main::run);
  }

  private static Map<String, ?> run(Job job) throws InterruptedException {
    Map<String, Object> properties = new HashMap<>(Map.of(
        "spring.main.banner-mode", "off",
        "logging.level.root", "warn",
        "spring.kafka.bootstrap-servers", job.spec.bootstrap(),
        "spring.kafka.client-id", job.spec.clientId(),
        "spring.kafka.consumer.group-id", job.spec.group(),
        "spring.kafka.consumer.auto-offset-reset", "earliest",
        "spring.kafka.listener.poll-timeout", "100ms",
        "app.topic", job.spec.topic()));
    job.spec.protocolSettings().forEach((key, value) -> properties.put("spring.kafka.consumer.properties." + key, value));
    var context = start(job, properties);
    job.commands.take();
    context.close();
    return Map.of();
  }

  /** One at a time, because starting sets up the JVM's logging. */
  private static synchronized ConfigurableApplicationContext start(Job job, Map<String, Object> properties) {
    return new SpringApplicationBuilder(job.spec.kind().equals("share-consumer") ? ShareApplication.class : Application.class)
        .properties(properties)
        .initializers(context -> context.getBeanFactory().registerSingleton("job", job))
        .run();
  }
}

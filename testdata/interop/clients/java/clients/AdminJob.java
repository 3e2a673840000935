package kafsim.clients;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import kafsim.common.Job;
import kafsim.common.Spec;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;

final class AdminJob {
  private AdminJob() {}

  static Map<String, ?> run(Job job) throws IOException, InterruptedException, ExecutionException {
    try (Admin admin = Admin.create(job.spec.settings(Map.of()))) {
      return Map.of("values", call(admin, job.spec));
    }
  }

  @SuppressWarnings({"deprecation", "removal"}) // 3.9 has only listConsumerGroups
  private static Map<String, String> call(Admin admin, Spec spec) throws InterruptedException, ExecutionException {
    String topic = spec.topic();
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    Map<String, String> found = new HashMap<>();
    switch (spec.call()) {
      case "create-topic" -> admin.createTopics(List.of(new NewTopic(topic, spec.partitions(), (short) 3))).all().get();
      case "add-partitions" ->
          admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(spec.partitions()))).all().get();
      case "describe-topic" -> admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions()
          .forEach(p -> found.put(String.valueOf(p.partition()), p.leader().idString()));
      case "set-retention" -> {
        var change = new AlterConfigOp(new ConfigEntry("retention.ms", spec.retention()), AlterConfigOp.OpType.SET);
        admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all().get();
      }
      case "topic-config" -> admin.describeConfigs(List.of(resource)).all().get().get(resource).entries()
          .forEach(entry -> found.put(entry.name(), entry.value()));
      case "list-groups" -> admin.listConsumerGroups().all().get().forEach(group -> found.put(group.groupId(), ""));
      case "group-offsets" -> admin.listConsumerGroupOffsets(spec.group()).partitionsToOffsetAndMetadata().get()
          .forEach((p, committed) -> found.put(String.valueOf(p.partition()), String.valueOf(committed.offset())));
      case "delete-topic" -> admin.deleteTopics(List.of(topic)).all().get();
      default -> throw new IllegalArgumentException("unknown call " + spec.call());
    }
    return found;
  }
}

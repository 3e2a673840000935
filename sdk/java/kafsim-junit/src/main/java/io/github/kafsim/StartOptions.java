package io.github.kafsim;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The options of {@link Kafsim#start}. */
public final class StartOptions {
  final List<String> arguments = new ArrayList<>();
  String name = "";

  StartOptions() {}

  /** The number of brokers; 1 by default. */
  public StartOptions brokers(int brokers) {
    return args("--brokers=" + brokers);
  }

  /** Topics to start with, each as NAME[:PARTITIONS[:REPLICAS]]. */
  public StartOptions topics(String... topics) {
    return each("--topic=", topics);
  }

  /** Kafka's broker settings, each as KEY=VALUE. */
  public StartOptions settings(String... settings) {
    return each("--set=", settings);
  }

  /** A YAML file of kafsim's, or a server.properties. */
  public StartOptions config(Path file) {
    return args("--config=" + file);
  }

  /** A snapshot to start from. */
  public StartOptions snapshot(Path file) {
    return args("--snapshot=" + file);
  }

  /** Any other flags of the binary, such as {@code "--kafka-version=3.9"}. */
  public StartOptions args(String... args) {
    return each("", args);
  }

  /** The cluster's name in the plans of {@code kafsim explore}. It must be the same in every run. */
  public StartOptions name(String clusterName) {
    name = clusterName;
    return this;
  }

  StartOptions each(String flag, String... values) {
    for (String value : values) {
      arguments.add(flag + value);
    }
    return this;
  }
}

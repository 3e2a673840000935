package io.github.kafsim.spring;

import io.github.kafsim.Kafsim;
import io.github.kafsim.StartOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.util.Assert;

/** Spring's {@link EmbeddedKafkaBroker} on kafsim. Declared as a bean, it takes the place of {@code EmbeddedKafkaKraftBroker}. */
public final class EmbeddedKafsimBroker implements EmbeddedKafkaBroker {
  static final String BOOT_PROPERTY = "spring.kafka.bootstrap-servers";

  private static final Duration ASSIGNMENT_TIMEOUT = Duration.ofMinutes(1);

  private final int count;
  private final int partitions;
  private final Set<String> topics = new CopyOnWriteArraySet<>();
  private final Map<String, String> settings = new TreeMap<>();
  private final List<String> arguments = new ArrayList<>();
  private String ports = "";
  private String name = "";
  private String listProperty = BOOT_PROPERTY;
  private int adminSeconds = DEFAULT_ADMIN_TIMEOUT;
  private volatile Kafsim kafsim;

  /** Describes a cluster, which {@link #afterPropertiesSet} starts. */
  public EmbeddedKafsimBroker(int count, int partitions, String... topics) {
    this.count = count;
    this.partitions = partitions;
    this.topics.addAll(topics == null ? List.of() : Arrays.asList(topics));
  }

  /** The cluster's controls. */
  public Kafsim kafsim() {
    Kafsim running = kafsim;
    Assert.notNull(running, BROKER_NEEDED);
    return running;
  }

  /** Adds flags of the binary. */
  public EmbeddedKafsimBroker args(String... args) {
    arguments.addAll(Arrays.asList(args));
    return this;
  }

  EmbeddedKafsimBroker name(String clusterName) {
    name = clusterName;
    return this;
  }

  @Override
  public EmbeddedKafsimBroker kafkaPorts(int... kafkaPorts) {
    Assert.isTrue(kafkaPorts.length == count, () -> "give a port for each of the " + count + " brokers, with 0 for a free one");
    ports = Arrays.stream(kafkaPorts).allMatch(port -> port == 0) ? ""
        : Arrays.stream(kafkaPorts).mapToObj(Integer::toString).collect(Collectors.joining(","));
    return this;
  }

  @Override
  public EmbeddedKafsimBroker brokerProperties(Map<String, String> properties) {
    settings.putAll(properties);
    return this;
  }

  /** Sets one broker setting. */
  public EmbeddedKafsimBroker brokerProperty(String property, Object value) {
    settings.put(property, value.toString());
    return this;
  }

  @Override
  public EmbeddedKafsimBroker brokerListProperty(String property) {
    listProperty = property;
    return this;
  }

  @Override
  public EmbeddedKafsimBroker adminTimeout(int seconds) {
    adminSeconds = seconds;
    return this;
  }

  /** Starts the cluster, and puts its addresses in system properties, as Spring's broker does. */
  @Override
  public synchronized void afterPropertiesSet() {
    if (kafsim == null) {
      kafsim = Kafsim.start(this::describe);
    }
    addressProperties().forEach(System::setProperty);
  }

  @Override
  public synchronized void destroy() {
    if (kafsim != null) {
      addressProperties().forEach(System.getProperties()::remove); // unless a later cluster has set them
      Kafsim running = kafsim;
      kafsim = null;
      running.close();
    }
  }

  void report(Throwable failure) {
    Kafsim running = kafsim;
    if (running != null) {
      running.addReportTo(failure);
    }
  }

  Map<String, String> addressProperties() {
    Map<String, String> properties = new HashMap<>();
    properties.put(SPRING_EMBEDDED_KAFKA_BROKERS, getBrokersAsString());
    properties.put(listProperty, getBrokersAsString());
    return properties;
  }

  /** The defaults are those of Spring's broker, where kafsim's differ. */
  private void describe(StartOptions options) {
    Map<String, String> all = new TreeMap<>(Map.of(
        "num.partitions", Integer.toString(partitions),
        "default.replication.factor", "1",
        "offsets.topic.replication.factor", Integer.toString(count),
        "offsets.topic.num.partitions", "1",
        "transaction.state.log.num.partitions", "1"));
    if (!settings.containsKey("broker.id")) {
      all.put("node.id", "0");
    }
    all.putAll(settings);
    all.forEach((setting, value) -> options.settings(setting + "=" + value));
    topics.forEach(topic -> options.topics(topic + ":" + partitions + ":" + count));
    if (!ports.isEmpty()) {
      options.args("--ports=" + ports);
    }
    // Kafka ignores a setting that it does not know, so tests have come to carry some, such as port.
    options.brokers(count).name(name).args("--skip-unknown-settings").args(arguments.toArray(String[]::new));
  }

  @Override
  public String getBrokersAsString() {
    return kafsim().bootstrapServers();
  }

  @Override
  public Set<String> getTopics() {
    return new LinkedHashSet<>(topics);
  }

  @Override
  public int getPartitionsPerTopic() {
    return partitions;
  }

  @Override
  public void addTopics(String... names) {
    throwFirst(addTopicsWithResults(names));
  }

  @Override
  public void addTopics(NewTopic... newTopics) {
    throwFirst(addTopicsWithResults(newTopics));
  }

  @Override
  public Map<String, Exception> addTopicsWithResults(String... names) {
    return create(Arrays.stream(names).distinct().map(topic -> new NewTopic(topic, partitions, (short) count)).toList());
  }

  @Override
  public Map<String, Exception> addTopicsWithResults(NewTopic... newTopics) {
    Set<String> taken = getTopics();
    for (NewTopic topic : newTopics) {
      Assert.isTrue(taken.add(topic.name()), () -> "topic already exists: " + topic.name());
      Assert.isTrue(topic.replicationFactor() <= count, () -> topic.name() + " has more replicas than the " + count + " brokers");
    }
    return create(List.of(newTopics));
  }

  /** A Kafka client makes them, so that a refusal is Kafka's exception. A topic that was created maps to null. */
  private Map<String, Exception> create(List<NewTopic> newTopics) {
    Map<String, Exception> results = new HashMap<>();
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", getBrokersAsString()))) {
      for (var result : admin.createTopics(newTopics, new CreateTopicsOptions().timeoutMs(adminSeconds * 1000)).values().entrySet()) {
        try {
          result.getValue().get();
          topics.add(result.getKey());
          results.put(result.getKey(), null);
        } catch (ExecutionException e) {
          results.put(result.getKey(), e);
        }
      }
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
    return results;
  }

  private static void throwFirst(Map<String, Exception> results) {
    for (Exception failure : results.values()) {
      if (failure != null) {
        throw new KafkaException(failure);
      }
    }
  }

  @Override
  public void consumeFromAllEmbeddedTopics(Consumer<?, ?> consumer) {
    consumeFromAllEmbeddedTopics(consumer, false);
  }

  @Override
  public void consumeFromAllEmbeddedTopics(Consumer<?, ?> consumer, boolean seekToEnd) {
    consumeFromEmbeddedTopics(consumer, seekToEnd, topics.toArray(String[]::new));
  }

  @Override
  public void consumeFromAnEmbeddedTopic(Consumer<?, ?> consumer, String topic) {
    consumeFromEmbeddedTopics(consumer, false, topic);
  }

  @Override
  public void consumeFromAnEmbeddedTopic(Consumer<?, ?> consumer, boolean seekToEnd, String topic) {
    consumeFromEmbeddedTopics(consumer, seekToEnd, topic);
  }

  @Override
  public void consumeFromEmbeddedTopics(Consumer<?, ?> consumer, String... names) {
    consumeFromEmbeddedTopics(consumer, false, names);
  }

  /** Subscribes, polls until the consumer has joined its group, and moves it to the start or the end of its partitions. */
  @Override
  public void consumeFromEmbeddedTopics(Consumer<?, ?> consumer, boolean seekToEnd, String... names) {
    for (String topic : names) {
      Assert.state(topics.contains(topic), () -> topic + " is not among the embedded topics, " + topics);
    }
    Joined joined = new Joined();
    consumer.subscribe(List.of(names), joined);
    for (long began = System.nanoTime(); !joined.done; consumer.poll(Duration.ofMillis(10))) {
      Assert.state(System.nanoTime() - began < ASSIGNMENT_TIMEOUT.toNanos(), "the consumer was assigned no partitions in a minute");
    }
    Set<TopicPartition> assigned = consumer.assignment();
    if (seekToEnd) {
      consumer.seekToEnd(assigned);
      assigned.forEach(consumer::position); // the end as it is now, and not at the next poll
    } else {
      consumer.seekToBeginning(assigned);
    }
  }

  private static final class Joined implements ConsumerRebalanceListener {
    private boolean done;

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> assigned) {
      done = true;
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> revoked) {}
  }
}

package io.github.kafsim;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * A running cluster and its controls. {@link KafsimTest} injects one, and {@link #start} makes one elsewhere.
 * It is safe for use by several threads.
 */
public final class Kafsim extends RegistryControls implements AutoCloseable {
  private static final String EVENT_PREFIX = "data: ";

  private final Http http;
  private final Map<String, String> environment;
  private final AtomicReference<KafsimProcess> owned;

  private Kafsim(Map<String, String> environment, KafsimProcess owned) {
    this.http = new Http(environment.get("KAFSIM_URL"), environment.getOrDefault("KAFSIM_HTTP_TOKEN", ""));
    this.environment = environment;
    this.owned = new AtomicReference<>(owned);
  }

  /** Starts one broker on free ports. */
  public static Kafsim start() {
    return start(options -> {});
  }

  /** Starts a cluster, which lasts until {@link #close} or the end of this JVM. */
  public static Kafsim start(Consumer<StartOptions> options) {
    StartOptions given = new StartOptions().args("--embedded");
    options.accept(given);
    KafsimProcess process = new KafsimProcess(given.arguments, given.name);
    return of(process.next(), process);
  }

  /** Controls a cluster that something else has started, such as a container. {@link #close} leaves it running. */
  public static Kafsim connect(String url) {
    return connect(url, "");
  }

  /** As {@link #connect(String)}, for a cluster with {@code --http-token}. */
  public static Kafsim connect(String url, String token) {
    String root = url.replaceFirst("/+$", "");
    String brokers = new Kafsim(Map.of("KAFSIM_URL", root, "KAFSIM_HTTP_TOKEN", token), null).status().brokers().stream()
        .map(broker -> broker.advertised().isEmpty() ? broker.address() : broker.advertised()).collect(Collectors.joining(","));
    String registry = token.isEmpty() ? root : root.replace("://", "://kafsim:" + Request.escape(token) + "@");
    return new Kafsim(Map.of(
        "KAFSIM_URL", root, "KAFSIM_HTTP_TOKEN", token, "KAFKA_BOOTSTRAP_SERVERS", brokers, "SCHEMA_REGISTRY_URL", registry), null);
  }

  /** The cluster of a ready line. It stops the process on closing, unless that is null. */
  static Kafsim of(Map<String, Object> ready, KafsimProcess owned) {
    return new Kafsim(Wire.asMap(ready.get("env"), Wire::asString), owned);
  }

  /** The value for a client's {@code bootstrap.servers}. */
  public String bootstrapServers() {
    return environment.get("KAFKA_BOOTSTRAP_SERVERS");
  }

  /** The address of the control API and the dashboard. */
  public String url() {
    return http.url();
  }

  /** The value for a serializer's {@code schema.registry.url}. */
  public String schemaRegistryUrl() {
    return environment.get("SCHEMA_REGISTRY_URL");
  }

  /** The variables that {@code kafsim run} sets, for a process that the test starts. */
  public Map<String, String> environment() {
    return environment;
  }

  /** Stores records that have these values and no keys. */
  public Produced produce(String topic, String... values) {
    return produce(topic, Arrays.stream(values).map(KafsimRecord::of).toList());
  }

  /** Returns a topic's records, by partition and then by offset. */
  public List<KafsimRecord> consume(String topic) {
    return consume(topic, options -> {});
  }

  /** Returns the records that the options choose: all of them, or as many as {@link ConsumeOptions#limit}. */
  public List<KafsimRecord> consume(String topic, Consumer<ConsumeOptions> options) {
    Request given = new Request("GET", "");
    options.accept(new ConsumeOptions(given));
    Page first = consumePage(topic, options);
    return given.query.containsKey("limit") ? whole(topic, first).records() : readOn(topic, first, given.query);
  }

  /** Returns the values of a topic's records as text, by partition and then by offset. */
  public List<String> values(String topic) {
    return consume(topic).stream().map(KafsimRecord::value).toList();
  }

  /** Waits up to 30 s until a topic has at least so many records, and returns all that it has. */
  public List<KafsimRecord> waitRecords(String topic, int count) {
    return waitRecords(topic, count, options -> {});
  }

  /** As {@link #waitRecords(String, int)}, for the records that the options choose. */
  public List<KafsimRecord> waitRecords(String topic, int count, Consumer<WaitRecordsOptions> options) {
    Request given = new Request("POST", "");
    options.accept(new WaitRecordsOptions(given));
    given.body.remove("timeout");
    return readOn(topic, waitRecordsPage(topic, count, options), given.body);
  }

  private List<KafsimRecord> readOn(String topic, Page first, Map<String, Object> filter) {
    List<KafsimRecord> records = new ArrayList<>(whole(topic, first).records());
    for (Page page = first; page.more(); records.addAll(page.records())) {
      String cursor = page.cursor();
      page = whole(topic, consumePage(topic, options -> {
        options.request.query.putAll(filter);
        options.cursor(cursor);
      }));
    }
    return List.copyOf(records);
  }

  /** A list that lacked a partition would let a test pass on records that it has not seen. */
  private static Page whole(String topic, Page page) {
    if (!page.leaderless().isEmpty()) {
      throw new KafsimException("partitions " + page.leaderless() + " of " + topic + " have no leader; consumePage reads the others");
    }
    return page;
  }

  /** Adds a fault for the length of a try-with-resources block. */
  public ActiveFault withFault(FaultAction action, Consumer<AddFaultOptions> options) {
    return new ActiveFault(this, addFault(action, options).id());
  }

  /** Kills a broker for the length of a try-with-resources block. */
  public ActiveOutage withBrokerDown(int id) {
    return withOutage(OutageAction.KILL, options -> options.broker(id));
  }

  /** Kills, stops or freezes a broker, a leader or a coordinator for the length of a try-with-resources block. */
  public ActiveOutage withOutage(OutageAction action, Consumer<StartOutageOptions> options) {
    return new ActiveOutage(this, startOutage(action, options));
  }

  /** Throws an AssertionError that lists the clients' mistakes, if the audit fails. */
  public void assertAuditClean() {
    assertAuditClean(options -> {});
  }

  /** As {@link #assertAuditClean()}, with more rules or fewer. */
  public void assertAuditClean(Consumer<AuditOptions> options) {
    Audit audit = audit(options);
    if (!audit.passed()) {
      throw new AssertionError("the audit failed:\n" + Report.findings(audit));
    }
  }

  /** Adds the seed, the audit's findings, the groups and the last events to a test's failure, as a suppressed exception. */
  public void addReportTo(Throwable failure) {
    failure.addSuppressed(Report.of(this));
  }

  /** Returns the events that are kept, oldest first. */
  public List<Event> events() {
    return events(options -> {});
  }

  /** Returns the events that the options choose, oldest first. */
  public List<Event> events(Consumer<EventsOptions> options) {
    return new String(http.read(eventsRequest(options, false)), UTF_8).lines().filter(line -> line.startsWith(EVENT_PREFIX))
        .map(line -> Event.read(Json.parse(line.substring(EVENT_PREFIX.length())))).toList();
  }

  /** Returns the first event that the options choose, past or to come. {@link EventsOptions#after} gives the next. */
  public Event waitEvent(Duration timeout, Consumer<EventsOptions> options) {
    Request request = eventsRequest(options, true);
    try {
      return Event.read(Json.parse(http.firstLine(request, EVENT_PREFIX, timeout)));
    } catch (TimeoutException e) {
      request.query.remove("follow");
      throw new KafsimException("no event with " + request.query + " came in " + timeout.toMillis() + " ms", 409);
    }
  }

  private static Request eventsRequest(Consumer<EventsOptions> options, boolean follow) {
    Request request = new Request("GET", "/v1/events").query("follow", follow);
    options.accept(new EventsOptions(request));
    return request;
  }

  /** Writes the cluster's state. A file that is there is replaced only by a whole one. */
  public void saveSnapshot(Path file) {
    byte[] snapshot = http.read(new Request("GET", "/v1/snapshot"));
    Path part = file.resolveSibling("." + UUID.randomUUID() + ".part");
    try {
      Files.move(Files.write(part, snapshot), file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      part.toFile().delete();
      throw new UncheckedIOException("cannot write " + file, e);
    }
  }

  /** Replaces the cluster's state with a snapshot's, whole or not at all. */
  public Status loadSnapshot(Path file) {
    try {
      byte[] answer = http.send(new Request("PUT", "/v1/snapshot"), "application/octet-stream", Files.readAllBytes(file));
      return Status.read(Json.parse(new String(answer, UTF_8)));
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + file, e);
    }
  }

  /** Issues an OAuth token to a client of {@code --oauth-client}. */
  public Token issueToken(String clientId, String clientSecret, String... scopes) {
    String form = Request.form(Map.of(
        "grant_type", "client_credentials", "client_id", clientId, "client_secret", clientSecret, "scope", String.join(" ", scopes)));
    byte[] answer = http.send(new Request("POST", "/oauth/token"), "application/x-www-form-urlencoded", form.getBytes(UTF_8));
    return Token.read(Json.parse(new String(answer, UTF_8)));
  }

  /** Returns the metrics, in Prometheus's text format. */
  public String metrics() {
    return new String(http.read(new Request("GET", "/metrics")), UTF_8);
  }

  /** Stops a cluster that {@link #start} made. It throws if kafsim had crashed, or could not save its data directory. */
  @Override
  public void close() {
    KafsimProcess process = owned.getAndSet(null);
    if (process == null) {
      return;
    }
    process.answer(null);
    int status = process.stop();
    if (status != 0) {
      throw new KafsimException("kafsim ended with status " + status + "\n" + process.log());
    }
  }

  @Override
  public String toString() {
    return "kafsim at " + bootstrapServers();
  }

  @Override
  Object call(Request request) {
    return http.json(request);
  }
}

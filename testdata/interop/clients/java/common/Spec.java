package kafsim.common;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A job's description; job/job.go defines the fields. */
public record Spec(
    String kind, String bootstrap, String clientId, Security security, Map<String, String> config,
    String topic, String output, String group,
    String codec, boolean idempotent, Map<String, String> headers, String protocol, boolean joinsAtOnce,
    String call, int partitions, String retention, List<String> args, String input) {

  public Spec {
    config = config == null ? Map.of() : config;
    headers = headers == null ? Map.of() : headers;
  }

  /** A client's settings: the connection's, then {@code defaults}, then the job's overrides. */
  public Map<String, Object> settings(Map<String, String> defaults) throws IOException {
    Map<String, Object> settings = new HashMap<>(security.settings());
    settings.put("bootstrap.servers", bootstrap);
    settings.put("client.id", clientId);
    settings.putAll(defaults);
    settings.putAll(config);
    allowTokenEndpoint(config.get("sasl.oauthbearer.token.endpoint.url"));
    return settings;
  }

  /** Users give the JVM this property at its start, when the tests' ports are not yet known. */
  private static synchronized void allowTokenEndpoint(String url) {
    String property = "org.apache.kafka.sasl.oauthbearer.allowed.urls";
    if (url != null) {
      System.setProperty(property, System.getProperty(property, url) + "," + url);
    }
  }

  /** The consumer settings that choose the job's rebalance protocol. */
  public Map<String, String> protocolSettings() {
    if (protocol.equals("kip848")) {
      return Map.of("group.protocol", "consumer");
    }
    String assignor = protocol.equals("eager") ? "RangeAssignor" : "CooperativeStickyAssignor";
    return Map.of(
        "group.protocol", "classic",
        "heartbeat.interval.ms", "200",
        "partition.assignment.strategy", "org.apache.kafka.clients.consumer." + assignor);
  }

  /** How the client connects. */
  public record Security(
      String mechanism, String user, String password, String caFile, String certFile, String keyFile) {

    Map<String, String> settings() throws IOException {
      Map<String, String> settings = new HashMap<>();
      String transport = caFile.isEmpty() ? "PLAINTEXT" : "SSL";
      settings.put("security.protocol", mechanism.isEmpty() ? transport : "SASL_" + transport);
      if (!mechanism.isEmpty()) {
        String module = mechanism.equals("PLAIN") ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
        settings.put("sasl.mechanism", mechanism);
        settings.put("sasl.jaas.config",
            "org.apache.kafka.common.security.%s required username=\"%s\" password=\"%s\";"
                .formatted(module, user, password));
      }
      if (!caFile.isEmpty()) {
        settings.put("ssl.truststore.type", "PEM");
        settings.put("ssl.truststore.location", caFile);
      }
      if (!certFile.isEmpty()) {
        settings.put("ssl.keystore.type", "PEM");
        settings.put("ssl.keystore.certificate.chain", Files.readString(Path.of(certFile)));
        settings.put("ssl.keystore.key", Files.readString(Path.of(keyFile)));
      }
      return settings;
    }
  }
}

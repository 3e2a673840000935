import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.NotEnoughReplicasAfterAppendException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The Java recipes of docs/failures.md: kafsim run --brokers 3 -- java -cp JARS Recipes.java */
public final class Recipes {
    private static final String BOOTSTRAP = System.getenv("KAFKA_BOOTSTRAP_SERVERS");
    private static final String URL = System.getenv("KAFSIM_URL") + "/v1/";
    private static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final Map<String, Object> NO_RETRIES = Map.of(
            "enable.idempotence", false, "retries", 0, "request.timeout.ms", 600_000, "delivery.timeout.ms", 900_000);

    private Recipes() {}

    public static void main(String[] args) throws Exception {
        lostResponse(false, List.of("a", "a"));
        lostResponse(true, List.of("a"));
        lostResponseAcrossALeaderChange(false, List.of("a", "a"));
        lostResponseAcrossALeaderChange(true, List.of("a"));
        reordering(false, List.of("first", "b", "a"));
        reordering(true, List.of("first", "a", "b"));
        acksOneLosesAnAcknowledgedWrite();
        acksAllLosesNothing();
        belowTheMinimumIsr();
        uncleanElection();
    }

    static void lostResponse(boolean idempotent, List<String> want) throws Exception {
        stage(2);
        control("faults", "{'action':'drop-response','api':'Produce','times':1}");
        try (var producer = producer(Map.of("enable.idempotence", idempotent))) {
            send(producer, "a").get();
        }
        expect(want, stored());
    }

    static void lostResponseAcrossALeaderChange(boolean idempotent, List<String> want) throws Exception {
        stage(2);
        control("faults", "{'action':'delay','api':'Produce','broker':1,'delay':'1h'}");
        try (var producer = producer(Map.of("enable.idempotence", idempotent))) {
            var sent = send(producer, "a");
            awaitLogEnd(1);
            control("brokers/1/kill", "{}");
            sent.get();
        }
        expect(want, stored());
    }

    static void reordering(boolean idempotent, List<String> want) throws Exception {
        stage(2);
        try (var producer = producer(Map.of("enable.idempotence", idempotent))) {
            send(producer, "first").get();
            control("faults", "{'action':'error','api':'Produce','error':'NOT_ENOUGH_REPLICAS','times':1}");
            control("faults", "{'action':'delay','api':'Produce','delay':'1h','times':1}");
            send(producer, "a");
            until(() -> fields("faults", "hits").get(0).equals("1"));
            send(producer, "b");
            until(() -> requestsInFlight(producer) >= 2);
            call(HttpRequest.newBuilder(URI.create(URL + "faults")).DELETE());
        }
        expect(want, stored());
    }

    static void acksOneLosesAnAcknowledgedWrite() throws Exception {
        stage(2);
        followers("pause-replication");
        try (var producer = producer(Map.of("acks", "1"))) {
            expect(0L, send(producer, "lost").get().offset());
            control("brokers/1/kill", "{}");
            followers("resume-replication");
            expect(0L, send(producer, "next").get().offset());
        }
        control("brokers/1/start", "{}");
        control("topics/t/partitions/0/move-leader", "{'broker':1}");
        expect(List.of("next"), stored());
    }

    static void acksAllLosesNothing() throws Exception {
        stage(2);
        followers("pause-replication");
        try (var producer = producer(Map.of("acks", "all"))) {
            var sent = send(producer, "kept");
            awaitLogEnd(1);
            control("brokers/1/kill", "{}");
            followers("resume-replication");
            sent.get();
        }
        expect(List.of("kept"), stored());
    }

    static void belowTheMinimumIsr() throws Exception {
        stage(2);
        try (var producer = producer(NO_RETRIES)) {
            followers("pause-replication");
            var waiting = send(producer, "timed out");
            awaitLogEnd(1);
            control("clock/advance", "{'by':'10m'}");
            expect(TimeoutException.class, failure(waiting));
            expect(NotEnoughReplicasException.class, failure(send(producer, "refused")));
            expect(List.of(), stored());

            followers("resume-replication");
            control("faults", "{'action':'error-after','error':'NOT_ENOUGH_REPLICAS_AFTER_APPEND','times':1}");
            expect(NotEnoughReplicasAfterAppendException.class, failure(send(producer, "stored")));
        }
        expect(List.of("timed out", "stored"), stored());
    }

    static void uncleanElection() throws Exception {
        stage(1);
        try (var producer = producer(Map.of())) {
            send(producer, "a").get();
            followers("pause-replication");
            var sent = send(producer, "b");
            awaitLogEnd(2);
            control("clock/advance", "{'by':'31s'}");
            sent.get();
        }
        var partition = new TopicPartition("t", 0);
        Map<String, Object> settings = Map.of("bootstrap.servers", BOOTSTRAP, "auto.offset.reset", "none");
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(partition));
            consumer.seek(partition, 0);
            expect(2, consumer.poll(PATIENCE).count());

            control("brokers/1/kill", "{}");
            followers("resume-replication");
            expect("-1", fields("topics/t", "leader").get(0));
            control("topics/t/partitions/0/elect-leader", "{'unclean':true}");
            expect(List.of("a"), stored());
            consumer.poll(PATIENCE);
            throw new AssertionError("the consumer did not notice the truncation");
        } catch (LogTruncationException e) {
            expect(1L, e.divergentOffsets().get(partition).offset());
        }
    }

    /** Leaves topic t, with one partition that broker 1 leads. */
    static void stage(int minIsr) throws Exception {
        control("reset", "{}");
        control("topics", "{'name':'t','configs':{'min.insync.replicas':'" + minIsr + "'}}");
        control("topics/t/partitions/0/move-leader", "{'broker':1}");
    }

    static void followers(String verb) throws Exception {
        control("brokers/2/" + verb, "{}");
        control("brokers/3/" + verb, "{}");
    }

    /** Posts JSON that is written with single quotes. */
    static void control(String path, String json) throws Exception {
        call(HttpRequest.newBuilder(URI.create(URL + path))
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(json.replace('\'', '"'))));
    }

    static String call(HttpRequest.Builder request) throws Exception {
        var reply = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
        if (reply.statusCode() >= 300) {
            throw new AssertionError(reply.body());
        }
        return reply.body();
    }

    /** Finds a field's simple values in a reply, which spares these recipes a JSON library. */
    static List<String> fields(String path, String name) throws Exception {
        String reply = call(HttpRequest.newBuilder(URI.create(URL + path)));
        return Pattern.compile('"' + name + "\":\\s*\"?([^\",}]*)").matcher(reply).results().map(m -> m.group(1)).toList();
    }

    static List<String> stored() throws Exception {
        return fields("topics/t/records", "value");
    }

    static void awaitLogEnd(int offset) throws Exception {
        until(() -> Integer.parseInt(fields("topics/t", "logEndOffset").get(0)) >= offset);
    }

    static double requestsInFlight(KafkaProducer<String, String> producer) {
        return producer.metrics().values().stream()
                .filter(metric -> metric.metricName().name().equals("requests-in-flight"))
                .mapToDouble(metric -> (Double) metric.metricValue())
                .sum();
    }

    static void until(Callable<Boolean> holds) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!holds.call()) {
            expect(true, System.nanoTime() < deadline);
            Thread.sleep(5);
        }
    }

    static KafkaProducer<String, String> producer(Map<String, Object> settings) {
        var all = new HashMap<>(settings);
        all.put("bootstrap.servers", BOOTSTRAP);
        return new KafkaProducer<>(all, new StringSerializer(), new StringSerializer());
    }

    static Future<RecordMetadata> send(KafkaProducer<String, String> producer, String value) {
        return producer.send(new ProducerRecord<>("t", value));
    }

    static Class<?> failure(Future<RecordMetadata> sent) throws InterruptedException {
        try {
            throw new AssertionError("stored at " + sent.get());
        } catch (ExecutionException e) {
            return e.getCause().getClass();
        }
    }

    static void expect(Object want, Object got) {
        if (!want.equals(got)) {
            throw new AssertionError("got " + got + ", want " + want);
        }
    }
}

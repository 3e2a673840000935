package io.github.kafsim;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpResponse.BodySubscribers;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** One cluster's control port. An empty token is none. */
record Http(String url, String token) {
  /** Made at the first call, since that takes a cold JVM far longer than a cluster's start. */
  private static final class Shared {
    static final HttpClient CLIENT =
        HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).proxy(HttpClient.Builder.NO_PROXY).build();
  }

  Object json(Request request) {
    byte[] body = request.body.isEmpty() ? new byte[0] : Json.write(request.body).getBytes(UTF_8);
    return Json.parse(new String(send(request, "application/json", body), UTF_8));
  }

  byte[] read(Request request) {
    return send(request, "application/json", new byte[0]);
  }

  byte[] send(Request request, String contentType, byte[] body) {
    HttpRequest built = builder(request).header("Content-Type", contentType)
        .method(request.method, BodyPublishers.ofByteArray(body)).build();
    try {
      var answer = Shared.CLIENT.send(built, BodyHandlers.ofByteArray());
      if (answer.statusCode() != 200) {
        throw refusal(answer.statusCode(), new String(answer.body(), UTF_8));
      }
      return answer.body();
    } catch (IOException e) {
      throw unreachable(e);
    } catch (InterruptedException e) {
      throw KafsimException.interrupted(e);
    }
  }

  /** Returns the first line of a stream that has the prefix, without it, and hangs up. */
  String firstLine(Request request, String prefix, Duration timeout) throws TimeoutException {
    FirstLine reader = new FirstLine(prefix, new CompletableFuture<>());
    var exchange = Shared.CLIENT.<String>sendAsync(builder(request).build(), answer -> answer.statusCode() == 200
        ? BodySubscribers.fromLineSubscriber(reader, finished -> "", UTF_8, "\n")
        : BodySubscribers.ofString(UTF_8));
    exchange.whenComplete((answer, failure) -> reader.line.completeExceptionally(
        failure == null && answer.statusCode() != 200 ? refusal(answer.statusCode(), answer.body()) : unreachable(failure)));
    try {
      return reader.line.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      throw (KafsimException) e.getCause().fillInStackTrace();
    } catch (InterruptedException e) {
      throw KafsimException.interrupted(e);
    } finally {
      exchange.cancel(true);
    }
  }

  private HttpRequest.Builder builder(Request request) {
    HttpRequest.Builder builder = HttpRequest.newBuilder(URI.create(url + request.target()))
        .header("User-Agent", "kafsim"); // which the registry's faults spare
    return token.isEmpty() ? builder : builder.header("Authorization", "Bearer " + token);
  }

  private KafsimException unreachable(Throwable cause) {
    return new KafsimException("no answer from kafsim at " + url + "; has it been closed?", cause);
  }

  private static KafsimException refusal(int status, String body) {
    try {
      Map<?, ?> fields = Json.parse(body) instanceof Map<?, ?> object ? object : Map.of();
      if (fields.get("error") instanceof String error) {
        return new KafsimException(fields.get("error_description") instanceof String more ? error + ": " + more : error, status);
      }
      return new KafsimException(fields.get("message") instanceof String text ? text : "HTTP " + status + ": " + body.strip(), status);
    } catch (KafsimException notJson) {
      return new KafsimException("HTTP " + status + ": " + notJson.getMessage(), status);
    }
  }

  private record FirstLine(String prefix, CompletableFuture<String> line) implements Flow.Subscriber<String> {
    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(String text) {
      if (text.startsWith(prefix)) {
        line.complete(text.substring(prefix.length()));
      }
    }

    @Override
    public void onError(Throwable failure) {} // the exchange reports it

    @Override
    public void onComplete() {}
  }
}

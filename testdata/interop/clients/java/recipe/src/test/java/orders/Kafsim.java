package orders;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

final class Kafsim {
  static void post(String path, String json) throws Exception {
    var request = HttpRequest.newBuilder(URI.create(System.getenv("KAFSIM_URL") + path))
        .POST(HttpRequest.BodyPublishers.ofString(json)).build();
    var response = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
    assertEquals(2, response.statusCode() / 100, response.body());
  }
}

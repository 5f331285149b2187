package io.compactor.resilience.fleet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The HTTP API of the instances on loopback. An IOException is worth a retry, and any other failure is a defect. */
public final class Api {
    public static final ObjectMapper JSON = new ObjectMapper();

    private static final Set<Integer> TRY_AGAIN = Set.of(429, 503, 504);

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    public JsonNode get(int port, String path) throws IOException, InterruptedException {
        return send(to(port, path).timeout(Duration.ofSeconds(60)));
    }

    /** {@code headers} are names and values in turn. */
    public JsonNode post(int port, String path, byte[] body, Duration timeout, String... headers)
            throws IOException, InterruptedException {
        HttpRequest.Builder request = to(port, path).header("Content-Type", "application/json");
        for (int i = 0; i < headers.length; i += 2) {
            request.header(headers[i], headers[i + 1]);
        }
        return send(request.timeout(timeout).POST(HttpRequest.BodyPublishers.ofByteArray(body)));
    }

    /** The rows of all pages. {@code cursor} is the field that {@code after} takes. */
    public List<JsonNode> all(int port, String path, String cursor) throws IOException, InterruptedException {
        List<JsonNode> rows = new ArrayList<>();
        JsonNode page = get(port, path + "?limit=1000");
        page.get("data").forEach(rows::add);
        while (page.get("has_more").asBoolean()) {
            page = get(
                    port,
                    path + "?limit=1000&after="
                            + rows.get(rows.size() - 1).get(cursor).asText());
            page.get("data").forEach(rows::add);
        }
        return rows;
    }

    /** The status of a GET. */
    public int status(int port, String path) throws IOException, InterruptedException {
        HttpRequest request = to(port, path).timeout(Duration.ofSeconds(10)).build();
        return client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
    }

    private static HttpRequest.Builder to(int port, String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
    }

    private JsonNode send(HttpRequest.Builder request) throws IOException, InterruptedException {
        HttpResponse<byte[]> response = client.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
        JsonNode body = JSON.readTree(response.body());
        if (response.statusCode() == 200) {
            return body;
        }
        String problem = response.uri() + " answered " + response.statusCode() + ": " + body;
        if (TRY_AGAIN.contains(response.statusCode())) {
            throw new IOException(problem);
        }
        throw new IllegalStateException(problem);
    }
}

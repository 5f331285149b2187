package io.compactor.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.testing.TestHttp;
import io.compactor.testing.TestKafka;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.stream.Collectors;

/** An agent's calls to a service. */
record Calls(URI url) {
    /** Single quotes stand for double ones. */
    static String json(String text) {
        return text.replace('\'', '"');
    }

    /** A request of Messages or Chat, with about 220 tokens a turn, that no other topic's request starts like. */
    static ObjectNode talk(String topic, int turns) {
        ObjectNode request = Json.object().put("model", topic);
        ArrayNode messages = request.putArray("messages");
        for (int turn = 0; turn < turns; turn++) {
            messages.addObject()
                    .put("role", turn % 2 == 0 ? "user" : "assistant")
                    .put("content", topic + " " + turn + " and so on.".repeat(55));
        }
        return request;
    }

    static JsonNode tree(HttpResponse<String> answer) {
        return Json.tree(answer.body().getBytes(UTF_8));
    }

    /** Takes the headers' names and values in turn. */
    HttpResponse<String> send(String method, String path, byte[] body, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url + path))
                .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
                .timeout(TestKafka.PATIENCE);
        for (int i = 0; i < headers.length; i += 2) {
            request.header(headers[i], headers[i + 1]);
        }
        return TestHttp.CLIENT
                .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    HttpResponse<String> post(String path, Object body, String... headers) {
        return send("POST", path, body.toString().getBytes(UTF_8), headers);
    }

    HttpResponse<String> get(String path, String... headers) {
        return send("GET", path, new byte[0], headers);
    }

    /** Sends a request on a connection of its own, and leaves the answer unread. */
    Socket open(String requestLine, String body, String... headerLines) throws IOException {
        Socket socket = new Socket(url.getHost(), url.getPort());
        socket.setSoTimeout((int) TestKafka.PATIENCE.toMillis());
        String head = requestLine + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: " + body.getBytes(UTF_8).length
                + "\r\n" + Arrays.stream(headerLines).map(line -> line + "\r\n").collect(Collectors.joining());
        socket.getOutputStream().write((head + "\r\n" + body).getBytes(UTF_8));
        return socket;
    }

    /** Reads until {@code end} has come, or the connection ends. */
    static String readThrough(Socket socket, String end) throws IOException {
        StringBuilder read = new StringBuilder();
        byte[] piece = new byte[4096];
        for (int count = 0; count >= 0; count = socket.getInputStream().read(piece)) {
            if (read.append(new String(piece, 0, count, UTF_8)).indexOf(end) >= 0) {
                break;
            }
        }
        return read.toString();
    }

    /** The sum of the series that have all of {@code parts} in their name and labels. */
    double metric(String... parts) {
        return get("/metrics")
                .body()
                .lines()
                .filter(line -> !line.startsWith("#") && Arrays.stream(parts).allMatch(line::contains))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }
}

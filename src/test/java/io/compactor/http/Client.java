package io.compactor.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.client.ClusterSessions;
import io.compactor.testing.TestHttp;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Calls the API as a platform would. Every answer on a published route is held against openapi.yaml. */
record Client(URI base, Map<String, String> headers) {
    static final String HELLO = "{\"items\":[{\"role\":\"user\",\"content\":\"Hello\"}]}";

    record Answer(int status, String text, Map<String, String> headers) {
        JsonNode json() {
            return Json.tree(text.getBytes(UTF_8));
        }

        JsonNode ok() {
            assertThat(status).as(text).isEqualTo(200);
            return json();
        }

        /** Asserts the error, and returns its message. */
        String refused(int expectedStatus, String code) {
            assertThat(status).as(text).isEqualTo(expectedStatus);
            assertThat(headers.get("content-type")).startsWith("application/json");
            Schemas.assertValid("error.schema.json", json());
            assertThat(json().at("/error/code").asText()).as(text).isEqualTo(code);
            return json().at("/error/message").asText();
        }
    }

    Client(URI base) {
        this(base, Map.of());
    }

    static String path(String sessionId) {
        return "/v1/sessions/" + URLEncoder.encode(sessionId, UTF_8).replace("+", "%20");
    }

    /** An event with so many turns that a small window asks for a summary. */
    static String longTalk() {
        String turn = "{\"role\":\"user\",\"content\":\"Go on\"},{\"role\":\"assistant\",\"content\":\"%s\"}"
                .formatted("the build runs and then we look ".repeat(30));
        return "{\"policy\":{\"context_window\":11000,\"compact_threshold\":2000},\"items\":[%s]}"
                .formatted((turn + ",").repeat(19) + turn);
    }

    Client with(String name, String value) {
        Map<String, String> more = new HashMap<>(headers);
        more.put(name, value);
        return new Client(base, more);
    }

    Client as(String token) {
        return with("Authorization", "Bearer " + token);
    }

    Answer get(String target) {
        return send("GET", target, "");
    }

    Answer post(String target, String body) {
        return send("POST", target, body);
    }

    Answer send(String method, String target, String body) {
        return start(method, target, body).join();
    }

    CompletableFuture<Answer> start(String method, String target, String body) {
        return start(method, target, BodyPublishers.ofString(body));
    }

    CompletableFuture<Answer> start(String method, String target, BodyPublisher body) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(base + target))
                .method(method, body)
                .timeout(Duration.ofSeconds(90));
        headers.forEach(request::header);
        return TestHttp.CLIENT
                .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString(UTF_8))
                .thenApply(response -> {
                    Map<String, String> received = new HashMap<>();
                    response.headers().map().forEach((name, values) -> received.put(name, values.get(0)));
                    Answer answer = new Answer(response.statusCode(), response.body(), received);
                    if (!headers.containsKey(ClusterSessions.FORWARDED)) {
                        Schemas.assertPublished(method, response.uri().getRawPath(), answer);
                    }
                    return answer;
                });
    }

    /** Sends what no well-behaved client would: these lines as they are, then {@code body}, and only then reads. */
    Answer raw(byte[] body, String... lines) {
        try (Socket socket = new Socket(base.getHost(), base.getPort())) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream().write((String.join("\r\n", lines) + "\r\n\r\n").getBytes(UTF_8));
            socket.getOutputStream().write(body);
            StringBuilder head = new StringBuilder();
            while (head.indexOf("\r\n\r\n") < 0) {
                int next = socket.getInputStream().read();
                assertThat(next).as("the answer after %s", head).isNotNegative();
                head.append((char) next);
            }
            Map<String, String> received = new HashMap<>();
            head.toString().strip().lines().skip(1).forEach(line -> {
                String[] halves = line.split(": ", 2);
                received.put(halves[0].toLowerCase(Locale.ROOT), halves[1]);
            });
            byte[] text = socket.getInputStream().readNBytes(Integer.parseInt(received.get("content-length")));
            return new Answer(Integer.parseInt(head.substring(9, 12)), new String(text, UTF_8), received);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Answer raw(String... lines) {
        return raw(new byte[0], lines);
    }
}

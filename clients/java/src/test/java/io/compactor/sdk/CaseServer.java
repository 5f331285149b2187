package io.compactor.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.sdk.internal.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;

/** The server of the shared cases, which plays the service and the provider, and judges. */
final class CaseServer implements AutoCloseable {
    static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private Process process;
    private String url;

    CaseServer() {
        try {
            process = new ProcessBuilder("python3", "../cases/server.py").start();
            url = process.inputReader(UTF_8).readLine();
        } catch (IOException noPython) {
            url = null;
        }
        String missing = "the shared cases need python3 with PyYAML";
        if (url == null && "true".equals(System.getenv("CI"))) {
            fail(missing);
        }
        assumeTrue(url != null, missing);
    }

    List<String> names() {
        return Json.elements(post(url + "/cases", Json.object()))
                .map(JsonNode::asText)
                .toList();
    }

    JsonNode start(String name) {
        return post(url + "/runs", Json.object().put("name", name));
    }

    JsonNode faultsOf(JsonNode run, JsonNode outcome) {
        return post(run.get("outcomes").asText(), outcome).get("faults");
    }

    private static JsonNode post(String target, JsonNode body) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(target))
                .POST(HttpRequest.BodyPublishers.ofByteArray(Json.bytes(body)))
                .build();
        return Json.parse(HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofByteArray())
                .join()
                .body());
    }

    @Override
    public void close() {
        process.destroy();
    }
}

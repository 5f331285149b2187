package io.compactor.http;

import static io.compactor.http.Client.HELLO;
import static io.compactor.http.Client.path;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.testing.TestHttp;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Three instances: the one that is asked owns neither the parent, on 1, nor the copy, on 2. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class CopyRoutesTest {
    private static final String PARENT = path("red/parent 1");
    private static final String TURN =
            "{\"items\":[{\"role\":\"user\",\"content\":\"Go on\"},{\"role\":\"assistant\",\"content\":\"%s\"}]}\n";

    private final Servers servers = new Servers(
            3,
            HttpSettings.of(
                    null,
                    null,
                    List.of(
                            TokenSettings.of("RED", null, "red/", "write", List.of("local")),
                            TokenSettings.of("ADMIN", null, "", "write", null),
                            TokenSettings.of("READER", null, "red/", "read", null)),
                    null,
                    null,
                    null,
                    null),
            Map.of("RED", "red-token", "ADMIN", "admin-token", "READER", "reader-token"),
            List.of());
    private final Client red = servers.client(0).as("red-token");

    @BeforeAll
    void createParent() {
        red.post(PARENT + "/events", Client.longTalk()).ok();
        servers.cluster.answerRequests("It went well.");
        red.post(PARENT + "/events", TURN.formatted("A wrong turn.")).ok();
        red.post(PARENT + "/events", "{\"type\":\"rewind\",\"to\":41,\"system\":\"Be brief.\"}")
                .ok();
        red.post(
                        PARENT + "/events",
                        "{\"pin\":true,\"items\":[{\n  \"role\": \"user\",\r\n  \"content\": \"é {\\\"\\\\\"}]}")
                .ok();
    }

    @AfterAll
    void stop() {
        servers.close();
    }

    @Test
    void aForkCrossesInstancesAndItsRetryGetsTheSameAnswer() {
        String body = "{\"to\":\"red/child 2\",\"event_id\":\"f-1\"}";

        JsonNode first = red.post(PARENT + "/fork", body).ok();
        JsonNode again =
                servers.client(2).as("red-token").post(PARENT + "/fork", body).ok();

        assertThat(first.path("duplicate").asBoolean()).isFalse();
        assertThat(again.path("duplicate").asBoolean()).isTrue();
        assertThat(again.path("version")).isEqualTo(first.path("version"));
        assertSameAsParent(path("red/child 2"));
        assertThat(red.get(path("red/child 2") + "/items").text())
                .isEqualTo(red.get(PARENT + "/items").text());
        assertThat(red.get(path("red/child 2")).ok().at("/origin/event_id").asText())
                .isEqualTo("f-1");
        red.post(PARENT + "/fork", "{\"to\":\"red/child 2\"}").refused(409, "session_exists");
    }

    @Test
    void anExportIsLinesThatMakeTheSameSessionAgain() {
        Client.Answer export = red.as("reader-token").get(PARENT + "/export");
        assertThat(export.headers().get("content-type")).startsWith("application/x-ndjson");
        export.text()
                .lines()
                .forEach(line -> Schemas.assertValid("export.schema.json", Json.tree(line.getBytes(UTF_8))));
        String target = path("red/imported 2") + "/import?event_id=i-1";

        String cut = export.text().substring(0, export.text().indexOf("{\"end\""));
        assertThat(red.post(target, cut).refused(400, "invalid_json")).contains("ends too early");
        red.get(path("red/imported 2")).refused(404, "session_not_found");
        red.post(target, "\uFEFF" + export.text().replace("\n", "\r\n")).ok();

        assertSameAsParent(path("red/imported 2"));
        assertThat(red.post(target, export.text()).ok().path("duplicate").asBoolean())
                .isTrue();
        red.post(PARENT + "/import", export.text()).refused(409, "session_exists");
        red.get(path("red/nobody 1") + "/export").refused(404, "session_not_found");
    }

    @Test
    void aConversationOfManyEventsComesInAndGoesOutInOneCallAndBuysNoSummary()
            throws IOException, InterruptedException {
        String body = TURN.formatted("the build runs ".repeat(4_000)).repeat(400);

        JsonNode made = red.post(path("red/old 2") + "/import", body).ok();

        assertThat(made.path("last_seq").asInt()).isEqualTo(800);
        assertThat(made.path("tokens").asLong()).isLessThan(made.path("limit").asLong());
        assertThat(made.path("compacting").asBoolean()).isFalse();
        assertThat(red.get(path("red/old 2") + "/export").text().lines().filter(line -> line.contains("\"seq\"")))
                .hasSize(800);

        HttpRequest request = HttpRequest.newBuilder(URI.create(red.base() + path("red/old 2") + "/export"))
                .header("Authorization", "Bearer red-token")
                .build();
        try (InputStream lines = TestHttp.CLIENT
                .send(request, HttpResponse.BodyHandlers.ofInputStream())
                .body()) {
            red.send("DELETE", path("red/old 2"), "");
            assertThatThrownBy(() -> lines.transferTo(OutputStream.nullOutputStream()))
                    .as("an export that cannot be finished breaks its connection")
                    .isInstanceOf(IOException.class);
        }
    }

    @Test
    void anImportTakesASummaryOfOnesOwnAndObjectsOnSeveralLines() {
        String body = TURN.formatted("first").replace(",", ",\n") + TURN.formatted("second")
                + "{\"checkpoint\": {\"summary\": \"My own.\", \"summarized_through\": 2}}";

        red.post(path("red/own 2") + "/import", body).ok();

        assertThat(red.get(path("red/own 2") + "/context").ok().path("items").toString())
                .contains("My own.", "second")
                .doesNotContain("first");
    }

    @Test
    void aTokenReachesBothEndsAndNamesOnlyItsSummarizers() {
        red.post(PARENT + "/fork", "{\"to\":\"blue/child\"}").refused(403, "forbidden");
        red.as("reader-token").post(PARENT + "/fork", "{\"to\":\"red/read\"}").refused(403, "forbidden");
        red.post(PARENT + "/fork", "{\"to\":\"red/x\",\"policy\":{\"summarizer\":\"drop\"}}")
                .refused(403, "forbidden");
        red.post(path("red/x") + "/import", "{\"policy\":{\"summarizer\":\"drop\"}}")
                .refused(403, "forbidden");

        red.as("admin-token")
                .post(PARENT + "/fork", "{\"to\":\"red/dropping\",\"policy\":{\"summarizer\":\"drop\"}}")
                .ok();
        red.post(path("red/dropping") + "/fork", "{\"to\":\"red/x\"}").refused(403, "forbidden");
        red.post(path("red/dropping") + "/fork", "{\"to\":\"red/local\",\"policy\":{\"summarizer\":\"local\"}}")
                .ok();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            fork   | {                                                    | invalid_json       | JSON
            fork   | {}                                                   | invalid_field      | `to`
            fork   | {'to':''}                                            | invalid_session_id | 1 to 256
            fork   | {'to':'red/bad','ta':1}                              | unknown_field      | `ta`
            fork   | {'to':'red/bad','at':-1}                             | invalid_field      | `at`
            fork   | {'to':'red/bad','at':44}                             | unknown_seq        | 43
            fork   | {'to':'red/bad','format':'gemini'}                   | invalid_field      | `format`
            fork   | {'to':'red/bad','policy':{'context_window':1}}       | invalid_policy     | `context_window`
            import | ""                                                   | invalid_json       | empty
            import | [{'role':'user'}]                                    | invalid_json       | line 1
            import | {'items':[}                                          | invalid_json       | line 1
            import | {}~{'messages':[]}                                   | unknown_field      | line 2: `messages`
            import | {'items':[null]}                                     | invalid_field      | `items.0`
            import | {}~~{'items':[{'role':'nobody'}]}                    | malformed_item     | line 3: items[0]
            import | {}~{'format':'anthropic'}                            | wrong_format       | line 2
            import | {'type':'delete'}                                    | invalid_field      | `append`
            import | {'export':2}                                         | invalid_field      | older
            import | {'seq':2,'items':[]}                                 | invalid_field      | missing
            import | {'system':5}                                         | invalid_field      | `system`
            import | {'checkpoint':{'summarized_through':1}}              | unknown_seq        | summarized_through
            import | {'checkpoint':{'reason':'whim'}}                     | invalid_field      | `checkpoint.reason`
            import | {'checkpoint':{'provider_item':{}}}                  | unknown_seq        | provider_item
            import | {'checkpoint':{'left_branch':{'of':[1]}}}            | unknown_seq        | left_branch
            import | {'checkpoint':{'view':{'kept':[7]}}}                 | unknown_seq        | view.kept
            """)
    void badInputIsNamedAndMakesNoSession(String route, String body, String code, String cause) {
        String target = route.equals("fork") ? PARENT + "/fork" : path("red/bad") + "/import";

        assertThat(red.post(target, body.replace('\'', '"').replace('~', '\n')).refused(400, code))
                .contains(cause);

        red.get(path("red/bad")).refused(404, "session_not_found");
    }

    @Test
    void aRefusalReachesAClientThatIsStillSending() {
        red.post(path("red/bad") + "/import", HELLO + "?" + HELLO.repeat(100_000))
                .refused(400, "invalid_json");
    }

    private void assertSameAsParent(String copy) {
        JsonNode context = red.get(copy + "/context").ok();
        JsonNode parent = red.get(PARENT + "/context").ok();
        assertThat(context.path("items").toString()).contains("It went well.");
        for (String field : List.of("items", "seqs", "system", "policy", "tokens")) {
            assertThat(context.path(field)).as(field).isEqualTo(parent.path(field));
        }
        assertThat(red.get(copy + "/items?branch=all").ok())
                .isEqualTo(red.get(PARENT + "/items?branch=all").ok());
    }
}

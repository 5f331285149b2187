package io.compactor.proxy;

import static io.compactor.proxy.Calls.json;
import static io.compactor.proxy.Calls.talk;
import static io.compactor.proxy.Calls.tree;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.http.HttpSettings;
import io.compactor.http.Schemas;
import io.compactor.http.Servers;
import io.compactor.http.TokenSettings;
import io.compactor.session.SessionSettings;
import io.compactor.transcript.Json;
import java.net.URI;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code /v1/prepare} on two instances, with the sessions in memory. */
class PrepareCursorTest {
    private static final Servers SERVERS = new Servers(
            2,
            HttpSettings.of(
                    null,
                    null,
                    List.of(
                            TokenSettings.of("RED", null, "red/", "write", null),
                            TokenSettings.of("BLUE", null, "blue/", "write", null)),
                    null,
                    null,
                    null,
                    null),
            Map.of("RED", "red", "BLUE", "blue"),
            List.of(),
            sessions -> List.of(new Proxy(
                    Map.of(), SessionSettings.DEFAULT, sessions, Map.of(), Servers.registry(), (a, b, c, d) -> {})));

    @AfterAll
    static void stop() {
        SERVERS.close();
    }

    @Test
    void turnsBehindRoundRobinMoveOnlyWhatChangedAndAddUpToTheWholeRequest() {
        ObjectNode request = talk("robin", 1).put("system", "Be brief. ".repeat(50));
        JsonNode answer = ok(0, small(body(request)).put("session_id", "red/robin1"));
        ObjectNode prepared = (ObjectNode) answer.path("request");
        int shortAnswers = 0;
        for (int turn = 1; turn <= 25; turn++) {
            request.set("messages", talk("robin", 2 * turn + 1).path("messages"));
            ObjectNode delta = Json.object().put("temperature", turn);
            ArrayNode all = (ArrayNode) request.path("messages");
            delta.putArray("messages").add(all.get(2 * turn - 1)).add(all.get(2 * turn));
            ObjectNode body = small(since(answer, 2 * turn - 1, delta));
            body.putArray("same").add("model").add("system");
            Schemas.assertValid("prepare.schema.json", body);

            HttpResponse<String> response = post(turn % 2, "red", body, "Compactor-Session", "red/robin1");

            assertThat(response.headers().firstValue("Compactor-Session")).hasValue("red%2Frobin1");
            answer = tree(response);
            Schemas.assertValid("prepared.schema.json", answer);
            assertThat(answer.path("same")).extracting(JsonNode::asText).containsExactly("model", "system");
            assertThat(answer.path("request").has("system")).isFalse();
            shortAnswers += answer.at("/request/messages").size() == 2 ? 1 : 0;
            ArrayNode items = Json.array();
            prepared.path("messages")
                    .valueStream()
                    .limit(answer.path("items_from").asInt())
                    .forEach(items::add);
            prepared.setAll((ObjectNode) answer.path("request"));
            prepared.set("messages", items.addAll((ArrayNode) answer.at("/request/messages")));
            assertThat(prepared)
                    .isEqualTo(ok(
                                    1,
                                    small(body(request.put("temperature", turn)))
                                            .put("session_id", "red/robin1"))
                            .path("request"));
        }
        assertThat(answer.path("generation").asInt()).isPositive();
        assertThat(shortAnswers).isEqualTo(25 - answer.path("generation").asInt());
    }

    @Test
    void itemsAndFieldsKeepTheirBytesAndAFieldThatIsNotNamedIsGone() {
        String first =
                "{'format':'responses','request':{'model':'m','store':false,'input':[{'role':'user','content':'a'}]}}";
        String cursor = tree(post(0, "red", json(first))).path("cursor").asText();
        String rest = "'top_p':1.50,'n':1e2,'user':'\\u00e9','input':[{ 'role' : 'user', 'content':'b' }]";

        String answer = post(
                        0,
                        "red",
                        json("{'format':'responses','since':'" + cursor
                                + "','items_from':1,'same':['model'],'request':{" + rest + "}}"))
                .body();

        assertThat(answer)
                .startsWith(json("{'request':{" + rest + "},"))
                .endsWith(json("'items_from':1,'same':['model']}"));
    }

    @Test
    void aCursorServesARetryAndAnEarlierBranch() {
        JsonNode first = ok(0, body(talk("retry", 5)));

        for (int again = 0; again < 8; again++) {
            ObjectNode delta = Json.object();
            delta.putArray("messages").addObject().put("role", "user").put("content", "Try " + again);
            JsonNode answer = ok(again % 2, since(first, 2, delta));
            assertThat(answer.path("items_from").asInt()).isEqualTo(2);
            assertThat(answer.path("request")).isEqualTo(delta);
        }
    }

    @Test
    void anotherTenantAGarbledCursorOrALostInstanceMustSendEverything() {
        JsonNode answer = ok(1, body(talk("private", 3)));
        ObjectNode next = since(answer, 3, talk("private", 0));

        refused(post(1, "blue", next), 409, "unknown_cursor");
        refused(post(0, "blue", next), 409, "unknown_cursor");
        refused(post(0, "red", next.deepCopy().put("since", "what")), 409, "unknown_cursor");
        URI home = SERVERS.cluster.instances.get(1).address;
        Servers gone = new Servers(1);
        gone.close();
        SERVERS.cluster.instances.get(1).address = gone.cluster.instances.get(0).address;
        try {
            refused(post(0, "red", next), 409, "unknown_cursor");
        } finally {
            SERVERS.cluster.instances.get(1).address = home;
        }
        assertThat(ok(0, next).path("items_from").asInt()).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'items_from':4}                           | at most 3
            {'items_from':-1}                          | items_from
            {'since':null}                             | since
            {'since':7}                                | since
            {'same':'model'}                           | same
            {'same':['tools']}                         | tools
            {'same':['model']}                         | model
            {'same':['messages'],'request':{}}         | messages
            {'request':{}}                             | messages
            {'format':'anthropic'}                     | format
            {'overflow':{'cause':'weather'}}           | cause
            """)
    void aDeltaThatDoesNotAddUpIsRefusedWithItsCause(String change, String named) {
        ObjectNode body = since(ok(0, body(talk("wrong", 3))), 3, talk("wrong", 0));
        body.setAll(Json.objectIn(json(change)).orElseThrow());

        assertThat(refused(post(1, "red", body), 400, "invalid_field")).contains(named);
    }

    @Test
    void aWindowThatARefusalShowedHoldsForThatTenantModelAndAssumedWindow() {
        ObjectNode refused = body(talk("learns", 41));
        refused.putObject("overflow").put("limit", 8_000);
        ok(0, refused);
        ObjectNode other = body(talk("other", 1).put("model", "learns"));

        assertThat(ok(1, other).path("limit").asInt()).isEqualTo(7_000);
        assertThat(tree(post(1, "blue", other)).path("limit").asInt()).isGreaterThan(50_000);
        assertThat(ok(1, body(talk("another model", 1))).path("limit").asInt()).isGreaterThan(50_000);
        other.putObject("policy").put("context_window", 1_000_000);
        assertThat(ok(1, other).path("limit").asInt()).isGreaterThan(900_000);
    }

    @ParameterizedTest
    @CsvSource({"100", "32000"})
    void tooManyBytesCutThisRequestAndTeachNothing(int cap) {
        ObjectNode request = talk("bytes" + cap, 21).put("max_tokens", cap);
        JsonNode whole = ok(0, body(request));
        ObjectNode refused = body(request);
        refused.putObject("overflow");

        JsonNode cut = ok(0, refused);

        assertThat(cut.at("/request/messages").size()).isLessThan(12);
        JsonNode later = ok(0, body(request));
        assertThat(later.path("limit")).isEqualTo(whole.path("limit"));
        assertThat(later.path("request")).isEqualTo(cut.path("request"));
    }

    private static ObjectNode body(ObjectNode request) {
        return Json.object().put("format", "chat").set("request", request);
    }

    private static ObjectNode small(ObjectNode body) {
        body.putObject("policy")
                .put("context_window", 6_000)
                .put("reserved_output_tokens", 0)
                .put("summarizer", "local");
        return body;
    }

    private static ObjectNode since(JsonNode answer, int itemsFrom, ObjectNode request) {
        return body(request).put("since", answer.path("cursor").textValue()).put("items_from", itemsFrom);
    }

    private static JsonNode ok(int instance, ObjectNode body) {
        HttpResponse<String> answer = post(instance, "red", body);
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
        return tree(answer);
    }

    private static String refused(HttpResponse<String> answer, int status, String code) {
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(status);
        assertThat(tree(answer).at("/error/code").asText()).isEqualTo(code);
        return tree(answer).at("/error/message").asText();
    }

    private static HttpResponse<String> post(int instance, String token, Object body, String... header) {
        Calls calls = new Calls(SERVERS.cluster.instances.get(instance).address);
        return header.length == 0
                ? calls.post("/v1/prepare", body, "Compactor-Token", token)
                : calls.post("/v1/prepare", body, "Compactor-Token", token, header[0], header[1]);
    }
}

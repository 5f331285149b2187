package io.compactor.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BigIntegerNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.compactor.proxy.Proxy;
import io.compactor.session.SessionSettings;
import io.compactor.transcript.Json;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Requests on which Schemathesis found the service and its schemas to disagree. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PublishedRequestsTest {
    private static final String S = Client.path("s");
    private static final String BODY = "/post/requestBody/content/application~1json/schema";

    private final Servers servers = new Servers(
            1,
            HttpSettings.DEFAULT,
            Map.of(),
            List.of(),
            sessions -> List.of(new Proxy(
                    Map.of(), SessionSettings.DEFAULT, sessions, Map.of(), Servers.registry(), (a, b, c, d) -> {})));
    private final Client client = servers.client(0);

    @BeforeAll
    void createSession() {
        client.post(S + "/events", Client.HELLO).ok();
    }

    @AfterAll
    void stop() {
        servers.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            /v1/sessions/s/events | event   | {'type':'import','usage':{}}
            /v1/sessions/s/events | event   | {'type':'usage','items':[]}
            /v1/sessions/s/events | event   | {'history':{}}
            /v1/sessions/s/events | event   | {'if_version':9223372036854775808}
            /v1/sessions/s/fork   | fork    | {'to':'a\\u0083'}
            /v1/prepare           | prepare | {'format':'chat','request':{},'same':[''],'since':null}
            /v1/prepare           | prepare | {'format':'chat','request':{},'overflow':{'tokens':2147483648}}
            /v1/prepare           | prepare | {'format':'chat','request':{'messages':[{'role':'user','content':'a'}]},'policy':{'x':1}}
            """)
    void aBodyThatTheServiceRefusesFailsItsSchema(String path, String schema, String body) {
        assertThat(client.post(path, body.replace('\'', '"')).status()).isEqualTo(400);
        assertThat(Schemas.violations(schema + ".schema.json", json(body))).isNotEmpty();
    }

    @Test
    void anIdWithAControlCharacterIsRefusedByBoth() {
        client.get(Client.path("a\u0014")).refused(400, "invalid_session_id");
        assertFails("/components/parameters/id/schema", TextNode.valueOf("a\u0014"));
    }

    @Test
    void aPositionEndsWhereTheSchemaSaysAndTheErrorNamesThatEnd() {
        BigInteger most =
                Schemas.OPENAPI.at("/components/schemas/Position/maximum").bigIntegerValue();
        BigInteger beyond = most.add(BigInteger.ONE);

        client.get(S + "/search?q=a&before=" + most).ok();
        assertThat(client.get(S + "/search?q=a&before=" + beyond).refused(400, "invalid_parameter"))
                .endsWith("from 0 to " + most);
        assertFails("/components/schemas/Position", BigIntegerNode.valueOf(beyond));
    }

    @Test
    void aTimeoutMayBeAnyNumberThatJsonCanWrite() {
        for (String seconds : List.of("1e-05", "1.7976931348623157e%2B308", "123456789012345678901234")) {
            client.get(S + "/context?wait=settled&timeout=" + seconds).ok();
        }
    }

    @Test
    void anEmptyMcpMessageIsRefusedByBoth() {
        assertThat(client.post(S + "/mcp", "{}").status()).isEqualTo(400);
        assertFails("/paths/~1v1~1sessions~1{id}~1mcp" + BODY, json("{}"));
    }

    @Test
    void theOpenAiRoutesPublishWhatTheyNeedAndWhatTheyStream() {
        assertFails("/components/parameters/summarizer/schema", TextNode.valueOf(""));
        assertFails("/paths/~1v1~1responses~1compact" + BODY, json("{'model':'m','input':null}"));
        assertFails("/paths/~1v1~1responses~1compact" + BODY, json("{'model':'','input':'a'}"));
        JsonNode event =
                Schemas.OPENAPI.at("/paths/~1v1~1responses/post/responses/200/content/text~1event-stream/schema");
        assertThat(Schemas.violations(event, json("{'event':'response.created','data':'{}'}")))
                .isEmpty();
    }

    private static void assertFails(String pointer, JsonNode value) {
        assertThat(Schemas.violations(Schemas.OPENAPI.at(pointer), value))
                .as(pointer)
                .isNotEmpty();
    }

    private static JsonNode json(String singleQuoted) {
        return Json.tree(singleQuoted.replace('\'', '"').getBytes(UTF_8));
    }
}

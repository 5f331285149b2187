package io.compactor.http;

import static io.compactor.http.Client.path;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.modern.client.transport.HttpClientMcpTransport;
import io.modelcontextprotocol.spec.McpSchema;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;

/** The official Java clients and plain HTTP, with a token that may only read, at an instance that is not the owner. */
class McpTest {
    private static final Servers SERVERS = new Servers(
            2,
            HttpSettings.of(
                    null,
                    null,
                    List.of(
                            TokenSettings.of("WRITER", null, "red/", "write", null),
                            TokenSettings.of("READER", null, "red/", "read", null)),
                    null,
                    null,
                    null,
                    null),
            Map.of("WRITER", "writer", "READER", "reader"),
            List.of());
    private static final String MCP = path("red/1") + "/mcp";
    private static final String SEARCH =
            "'method':'tools/call','params':{'name':'search_history','arguments':{'q':'x'}}";

    private final Client reader = SERVERS.client(0).as("reader");

    @BeforeAll
    static void talk() {
        Map.of("red/1", "The marmalade fixture is stale.", "red/other1", "The marmalade is a secret.")
                .forEach((id, text) -> SERVERS.client(0)
                        .as("writer")
                        .post(path(id) + "/events", "{\"items\":[{\"role\":\"user\",\"content\":\"" + text + "\"}]}")
                        .ok());
    }

    @AfterAll
    static void stop() {
        SERVERS.close();
    }

    @Test
    void theOfficialClientSearchesAndReadsThisSessionAlone() {
        try (McpSyncClient client = McpClient.sync(
                        HttpClientStreamableHttpTransport.builder(reader.base().toString())
                                .endpoint(MCP)
                                .addHttpRequestCustomizer((request, method, uri, body, context) ->
                                        request.header("Authorization", "Bearer reader"))
                                .build())
                .build()) {
            assertThat(client.initialize().protocolVersion()).isEqualTo("2025-11-25");
            client.ping();

            assertThat(client.listTools().tools())
                    .allMatch(tool -> tool.annotations().readOnlyHint())
                    .extracting(McpSchema.Tool::name)
                    .containsExactly("search_history", "read_history");
            assertThat(textOf(client, "search_history", Map.of("q", "marmalade")))
                    .contains("fixture is stale")
                    .doesNotContain("secret");
            assertThat(textOf(client, "read_history", Map.of("after", 0, "limit", 1)))
                    .isEqualTo(
                            reader.get(path("red/1") + "/items?after=0&limit=1").text());
        }
    }

    @Test
    void theOfficialClientOfTheRevisionWithoutAHandshakeDoesToo() {
        var client = io.modelcontextprotocol.modern.client.McpClient.sync(
                        HttpClientMcpTransport.builder(URI.create(reader.base() + MCP))
                                .requestCustomizer((request, headers, context) ->
                                        Mono.fromRunnable(() -> headers.set("Authorization", "Bearer reader")))
                                .build())
                .build();

        assertThat(client.discover().supportedVersions()).contains("2026-07-28");
        assertThat(client.listTools().list().tools()).hasSize(2);
        assertThat(client.tool("search_history")
                        .arguments(Map.of("q", "marmalade"))
                        .call()
                        .content())
                .asString()
                .contains("fixture is stale");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            search_history | {}                            | q
            search_history | {'q':' '}                     | q
            search_history | {'q':'x','session_id':'red/2'} | session_id
            read_history   | {'after':-1}                  | after
            read_history   | {'limit':'many'}              | limit
            """)
    void wrongArgumentsGiveTheModelAResultThatNamesThem(String tool, String arguments, String named) {
        JsonNode result =
                ask(MCP, "'method':'tools/call','params':{'name':'" + tool + "','arguments':" + arguments + "}");

        assertThat(result.path("isError").asBoolean()).isTrue();
        assertThat(result.at("/content/0/text").asText()).contains(named);
    }

    @Test
    void aClientConnectsBeforeTheSessionExistsAndWhileItsOwnerIsDown() {
        assertThat(ask(path("red/later") + "/mcp", SEARCH).at("/content/0/text").asText())
                .contains("Nothing is stored");
        SERVERS.cluster.instances.get(1).restoring = true;
        try {
            assertThat(ask(MCP, "'method':'initialize','params':{'protocolVersion':'1999-01-01'}")
                            .path("protocolVersion")
                            .asText())
                    .isEqualTo("2025-11-25");
            assertThat(ask(MCP, SEARCH).at("/content/0/text").asText()).contains("Try again");
        } finally {
            SERVERS.cluster.instances.get(1).restoring = false;
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            400 | -32700 | 2025-06-18 | {
            400 | -32600 | 2025-06-18 | ``
            400 | -32600 | 2025-06-18 | [{'jsonrpc':'2.0','id':1,'method':'ping'}]
            400 | -32600 | 2025-06-18 | {'jsonrpc':'2.0','id':null,'method':'ping'}
            200 | -32601 | 2025-06-18 | {'jsonrpc':'2.0','id':1,'method':'resources/list'}
            200 | -32602 | 2025-06-18 | {'jsonrpc':'2.0','id':1,'method':'tools/call','params':{'name':'rm'}}
            400 | -32022 | 1999-01-01 | {'jsonrpc':'2.0','id':1,'method':'ping'}
            400 | -32020 | 2026-07-28 | {'jsonrpc':'2.0','id':1,'method':'tools/list'}
            """)
    void aWrongMessageGetsItsJsonRpcError(int status, int code, String version, String message) {
        Client.Answer answer = reader.with("MCP-Protocol-Version", version).post(MCP, message.replace('\'', '"'));

        assertThat(answer.status()).isEqualTo(status);
        assertThat(answer.json().at("/error/code").asInt()).isEqualTo(code);
    }

    @Test
    void thereIsNoStreamAndNoSessionToEnd() {
        reader.get(MCP).refused(405, "method_not_allowed");
        reader.send("DELETE", MCP, "").refused(405, "method_not_allowed");
    }

    private JsonNode ask(String target, String fields) {
        return reader.post(target, ("{'jsonrpc':'2.0','id':'a'," + fields + "}").replace('\'', '"'))
                .ok()
                .path("result");
    }

    private static String textOf(McpSyncClient client, String tool, Map<String, Object> arguments) {
        McpSchema.CallToolResult result = client.callTool(
                McpSchema.CallToolRequest.builder(tool).arguments(arguments).build());
        assertThat(result.isError()).isFalse();
        return ((McpSchema.TextContent) result.content().get(0)).text();
    }
}

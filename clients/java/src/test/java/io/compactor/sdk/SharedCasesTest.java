package io.compactor.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.sdk.internal.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Runs the cases that all libraries share, through each adapter. */
class SharedCasesTest {
    private static final ObjectMapper MAPPER = new ObjectMapper();
    private static final Map<Class<?>, String> KINDS = Map.of(
            CompactorException.BadRequest.class, "bad_request",
            CompactorException.Auth.class, "auth",
            CompactorException.NotFound.class, "not_found",
            CompactorException.Conflict.class, "conflict",
            CompactorException.Unavailable.class, "unavailable",
            CompactorException.class, "other");

    /** LangChain4j's own client neither asks for gzip nor reads it. */
    private static final Pattern GZIP = Pattern.compile("gzip|each kind of stream");
    /** A call for a whole answer cannot stop or break in its middle. */
    private static final Pattern PART_OF_A_STREAM =
            Pattern.compile("stops at the last event|as it arrives|broken stream");

    private static CaseServer server;

    @BeforeAll
    static void start() {
        server = new CaseServer();
    }

    @AfterAll
    static void stop() {
        if (server != null) {
            server.close();
        }
    }

    @TestFactory
    Stream<DynamicTest> cases() {
        List<String> names = server.names();
        assertThat(names).isNotEmpty();
        return names.stream()
                .flatMap(name -> Arrays.stream(Adapter.values())
                        .filter(adapter -> applies(name, adapter))
                        .map(adapter -> dynamicTest(adapter + ": " + name, () -> run(name, adapter))));
    }

    private static boolean applies(String name, Adapter adapter) {
        if (adapter == Adapter.OKHTTP) {
            return true;
        }
        return server.start(name).at("/steps/0").has("request")
                && !(adapter != Adapter.ANTHROPIC && GZIP.matcher(name).find())
                && !(adapter == Adapter.LANGCHAIN4J
                        && PART_OF_A_STREAM.matcher(name).find());
    }

    private static void run(String name, Adapter adapter) throws IOException {
        JsonNode run = server.start(name);
        JsonNode options = run.get("options");
        Compactor compactor = Compactor.builder()
                .url(run.get("url").asText())
                .token(options.get("token").asText())
                .timeout(seconds(options.path("timeout").asDouble(30)))
                .retryFor(seconds(options.get("retry_for").asDouble()))
                .memoryBytes(options.path("memory_bytes").asLong(1 << 20))
                .httpClient(CaseServer.HTTP)
                .build();
        String id = options.get("session").textValue();
        Wrapper wrapper = id == null ? compactor.wrapper() : compactor.wrapper(id);
        wrapper = options.has("policy") ? wrapper.withPolicy(map(options.get("policy"))) : wrapper;
        wrapper = options.has("metadata") ? wrapper.withMetadata(map(options.get("metadata"))) : wrapper;
        Session session = null;
        int number = 0;
        for (JsonNode step : run.get("steps")) {
            ObjectNode outcome = Json.object();
            if (step.has("request")) {
                // Steps take turns at the two ways of calling, where there are two.
                outcome = adapter.send(wrapper, Adapter.Sent.of(step, number++ % 2 == 1));
            } else {
                try {
                    session = session == null ? compactor.session(id) : session;
                    outcome.set(
                            "result",
                            MAPPER.valueToTree(call(session, step.get("call").asText(), step.get("args"))));
                } catch (CompactorException error) {
                    outcome.putObject("error")
                            .put("kind", KINDS.get(error.getClass()))
                            .put(
                                    "status",
                                    error.status().isPresent()
                                            ? (Integer) error.status().getAsInt()
                                            : null)
                            .put("code", error.code());
                }
            }
            assertThat(server.faultsOf(run, outcome))
                    .as("%s: %s", adapter, name)
                    .isEmpty();
        }
    }

    private static Object call(Session session, String method, JsonNode args) {
        List<JsonNode> items = Json.elements(args.path("items")).toList();
        long[] seqs =
                Json.elements(args.path("seqs")).mapToLong(JsonNode::asLong).toArray();
        JsonNode arguments = args.path("arguments");
        return switch (method) {
            case "append" -> session.append(items, eventOptions(args)).json();
            case "context" -> (args.path("wait").asBoolean() ? session.settledContext() : session.context()).json();
            case "rewind" ->
                session.rewind(args.get("to").asLong(), items, eventOptions(args))
                        .json();
            case "pin" -> session.pin(seqs).json();
            case "unpin" -> session.unpin(seqs).json();
            case "compact" -> session.compact(args.get("instructions").asText()).json();
            case "delete" -> {
                session.delete();
                yield null;
            }
            case "fork" ->
                session.fork(args.get("to").asText(), forkOptions(args)).json();
            case "search" ->
                wire(
                        session.search(
                                args.get("q").asText(),
                                args.get("limit").asInt(),
                                args.get("before").asLong()),
                        Page.Match::json);
            case "items" ->
                wire(session.items(args.get("after").asLong(), args.get("limit").asInt()), Page.Original::json);
            case "recall_tools" -> session.recallTools(format(args.get("format")));
            case "recall" ->
                session.recall(
                        args.get("name").asText(), arguments.isTextual() ? arguments.asText() : arguments.toString());
            default -> throw new AssertionError("the runner does not know " + method);
        };
    }

    private static EventOptions eventOptions(JsonNode args) {
        EventOptions options = new EventOptions();
        for (Map.Entry<String, JsonNode> field : args.properties()) {
            JsonNode value = field.getValue();
            switch (field.getKey()) {
                case "event_id" -> options.eventId(value.asText());
                case "if_version" -> options.ifVersion(value.asLong());
                case "format" -> options.format(format(value));
                case "model" -> options.model(value.asText());
                case "system" -> options.system(value);
                case "tools" -> options.tools(Json.elements(value).toList());
                case "policy" -> options.policy(map(value));
                case "metadata" -> options.metadata(map(value));
                case "usage" -> options.usage(value);
                case "generation" -> options.generation(value.asLong());
                case "pin" -> options.pin(value.asBoolean());
                case "summarize" -> options.summarize(value.asBoolean());
                default -> assertThat(field.getKey()).isIn("items", "to");
            }
        }
        return options;
    }

    private static ForkOptions forkOptions(JsonNode args) {
        ForkOptions options = new ForkOptions();
        for (Map.Entry<String, JsonNode> field : args.properties()) {
            JsonNode value = field.getValue();
            switch (field.getKey()) {
                case "event_id" -> options.eventId(value.asText());
                case "at" -> options.at(value.asLong());
                case "format" -> options.format(format(value));
                case "model" -> options.model(value.asText());
                case "policy" -> options.policy(map(value));
                default -> assertThat(field.getKey()).isEqualTo("to");
            }
        }
        return options;
    }

    private static <T> Object wire(Page<T> page, Function<T, JsonNode> json) {
        return Map.of("data", page.data().stream().map(json).toList(), "has_more", page.hasMore());
    }

    private static <T> Map<String, T> map(JsonNode object) {
        return MAPPER.convertValue(object, new TypeReference<>() {});
    }

    private static Format format(JsonNode name) {
        return Format.valueOf(name.asText().toUpperCase(Locale.ROOT));
    }

    private static Duration seconds(double seconds) {
        return Duration.ofMillis((long) (seconds * 1000));
    }
}

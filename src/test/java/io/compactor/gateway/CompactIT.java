package io.compactor.gateway;

import static io.compactor.gateway.Rig.BLUE;
import static io.compactor.gateway.Rig.COMPACT;
import static io.compactor.gateway.Rig.CREATE;
import static io.compactor.gateway.Rig.MODEL;
import static io.compactor.gateway.Rig.RED;
import static io.compactor.gateway.Talks.json;
import static io.compactor.gateway.Talks.request;
import static io.compactor.gateway.Talks.say;
import static io.compactor.gateway.Talks.turns;
import static io.compactor.gateway.Talks.types;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.gateway.wire.Ids;
import io.compactor.records.Urls;
import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import io.compactor.testing.StandInReply.Ending;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import io.compactor.testing.WireRules;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactIT {
    @BeforeEach
    void reset() {
        Rig.reset();
    }

    @Test
    void itFoldsAllOfTheInputAndReturnsTheUserMessagesAndOneItem() {
        JsonNode response = RED.post(COMPACT, request(say("developer", "Be brief."), turns(0, 3)))
                .response();

        JsonNode output = response.path("output");
        assertThat(types(output)).containsExactly("message", "message", "message", "compaction");
        assertThat(output.at("/2/content/0/text").asText()).startsWith("[ask 2]");
        assertThat(output.at("/2/id").asText()).startsWith("msg_");
        assertThat(output.at("/3/encrypted_content").asText()).contains(Rig.lastSummary());
        assertThat(response.at("/usage/output_tokens").asInt()).isEqualTo(StandInReply.OUTPUT_TOKENS);
        assertThat(Rig.summaries().get(0).text()).contains("[ask 0]", "[say 2]");
        JsonNode window = Rig.forwarded(output);
        assertThat(window).hasSize(5);
        assertThat(window.get(0)).isEqualTo(say("developer", "Be brief."));
    }

    @Test
    void oneWordIsCompactedThoughItsSummaryIsLonger() {
        JsonNode output =
                RED.post(COMPACT, json("{'model':'any','input':'hello'}")).output();

        assertThat(types(output)).containsExactly("message", "compaction");
    }

    @Test
    void anEarlierItemIsFoldedInAndReplaced() {
        JsonNode first = RED.post(COMPACT, request(turns(0, 2))).output();
        String summary = Rig.lastSummary();

        JsonNode second = RED.post(COMPACT, request(first, turns(2, 3))).output();

        assertThat(types(second)).containsExactly("message", "message", "message", "compaction");
        assertThat(Rig.summaries().get(1).text()).containsOnlyOnce(summary);
        assertThat(second.toString()).doesNotContain(summary);
    }

    @Test
    void theNewestUserMessagesWithin64000TokensAreKeptAndSavedInManyEvents() {
        List<JsonNode> long20k = IntStream.range(0, 4)
                .<JsonNode>mapToObj(n -> say("user", n + " \"\uD83D\uDE00\"" + " word".repeat(20_000)))
                .toList();

        JsonNode response = RED.post(COMPACT, request(long20k)).response();
        RED.post(
                        CREATE,
                        request()
                                .put("previous_response_id", response.path("id").asText()))
                .response();

        List<String> starts = response.path("output")
                .valueStream()
                .limit(3)
                .map(item -> item.at("/content/0/text").asText().substring(0, 1))
                .toList();
        assertThat(starts).containsExactly("1", "2", "3");
        assertThat(response.toString().length()).isGreaterThan(2 * Rig.EVENT_BYTES);
        assertThat(Rig.UPSTREAM.last().body().at("/input/2")).isEqualTo(response.at("/output/2"));
        assertThat(Rig.UPSTREAM.last().body().has("previous_response_id")).isFalse();
    }

    @Test
    void aCallThatIsStillOpenCanBeAnsweredAfterwards() {
        JsonNode call = json("{'type':'function_call','call_id':'c1','name':'ls','arguments':'{}'}");
        JsonNode output = RED.post(COMPACT, request(turns(0, 2), say("user", "list"), call))
                .output();

        JsonNode window = Rig.forwarded(output, json("{'type':'function_call_output','call_id':'c1','output':'a'}"));

        assertThat(window).contains(call);
        assertThat(WireRules.violations("responses", window)).isEmpty();
    }

    @Test
    void anotherIssuersItemComesBackUntouchedAndNeverReachesTheSummarizer() {
        JsonNode foreign = json("{'type':'compaction','id':'cmp_1','encrypted_content':'gAAAAopaque'}");

        JsonNode output =
                RED.post(COMPACT, request(turns(0, 1), foreign, turns(1, 2))).output();

        assertThat(types(output)).containsOnlyOnce("compaction");
        assertThat(Rig.forwarded(output)).containsOnlyOnce(foreign);
        assertThat(Rig.summaries().get(0).text()).contains("[say 0]").doesNotContain("gAAAAopaque");
    }

    @Test
    void aCheckpointAsAMessageIsRecognisedAtTheNextCompaction() {
        Rig.Client plain = RED.with("Compactor-Checkpoint", "message");
        JsonNode first = plain.post(COMPACT, request(turns(0, 2))).output();
        String summary = Rig.lastSummary();

        JsonNode second = plain.post(COMPACT, request(first, turns(2, 3))).output();

        assertThat(types(first)).containsExactly("message", "message", "message");
        assertThat(first.at("/2/content/0/text").asText()).contains(summary);
        assertThat(second).hasSize(4);
        assertThat(second.toString()).contains(Rig.lastSummary()).doesNotContain(summary);
    }

    @Test
    void inputLargerThanTheSummarizersWindowGoesInRounds() {
        JsonNode response = RED.with("Compactor-Summarizer", "small")
                .post(COMPACT, request(turns(0, 30)))
                .response();

        List<StandInModel.Call> calls = Rig.summaries();
        assertThat(calls).hasSizeGreaterThan(2);
        assertThat(calls.get(2).text()).contains(calls.get(1).summary());
        String shown = calls.stream().map(StandInModel.Call::text).collect(Collectors.joining());
        IntStream.range(0, 30).forEach(turn -> assertThat(shown).contains("[say " + turn + "]"));
        assertThat(response.at("/usage/output_tokens").asInt()).isEqualTo(calls.size() * StandInReply.OUTPUT_TOKENS);
    }

    @Test
    void anOverflowShrinksTheRound() {
        MODEL.script(call -> call.text().contains("[say 0]") && call.text().contains("[say 19]")
                ? StandInReply.error(400, "context_length_exceeded", "Your input exceeds the context window.")
                : StandInReply.good());

        assertThat(RED.post(COMPACT, request(turns(0, 20))).output().toString()).contains(Rig.lastSummary());
    }

    @Test
    void aBadSummaryIsAnUpstreamErrorAfterOneCallUnlessThereIsAFallback() {
        List<StandInReply> faults = List.of(
                StandInReply.text(" "),
                StandInReply.text("cut o", Ending.TRUNCATED),
                StandInReply.text("no", Ending.REFUSED),
                StandInReply.text("", Ending.TOOL_CALL),
                StandInReply.error(500, "server_error", "down"),
                StandInReply.error(401, "invalid_api_key", "no"));
        for (StandInReply fault : faults) {
            Rig.reset();
            MODEL.script(call -> fault);

            assertThat(RED.post(COMPACT, request(turns(0, 3))).error()).isEqualTo("502 upstream_error");
            assertThat(Rig.summaries()).hasSize(1);

            JsonNode output = RED.with("Compactor-Summarizer", "padded")
                    .post(COMPACT, request(turns(0, 3)))
                    .output();
            assertThat(Rig.forwarded(output).toString()).contains("[say 2]");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'input':'hello'}",
                "{'model':7,'input':'hello'}",
                "{'model':'m'}",
                "{'model':'m','input':[]}",
                "{'model':'m','input':7}",
                "{'model':'m','input':[7]}",
                "{'model':'m','input':[{'role':'user','content':[{'type':'input_text','text':' '}]}]}",
                "{'model':'m','input':[{'type':'not_yet_invented'}]}",
                "{'model':'m','input':[{'role':'wizard','content':'hello'}]}",
                "{'model':'m','input':[{'role':'user','content':'hello'},{'id':'msg_1'}]}",
                "{'model':'m','input':'hello'",
                "[]"
            })
    void badInputIsRefusedBeforeAnyModelIsCalled(String body) {
        Rig.Answer answer = RED.post(COMPACT, body.replace('\'', '"'));

        assertThat(answer.status()).isEqualTo(400);
        assertThat(answer.json().at("/error/type").asText()).isEqualTo("invalid_request_error");
        assertThat(Rig.summaries()).isEmpty();
    }

    @Test
    void aResponseIsKeptFor30DaysForItsTenantAloneAndOnlyAsItWasWritten() {
        String id =
                RED.post(COMPACT, request(turns(0, 1))).response().path("id").asText();
        JsonNode next = request(turns(1, 2)).put("previous_response_id", id);
        String session = "/v1/sessions/red%2F~gateway%2Fresponses%2F" + id;

        assertThat(RED.post(COMPACT, next).output()).hasSize(3);
        assertThat(RED.get(session + "/context")
                        .json()
                        .at("/policy/expire_when_idle")
                        .asText())
                .isEqualTo("30d");
        assertThat(BLUE.post(COMPACT, next).error()).isEqualTo("400 previous_response_not_found");
        assertThat(BLUE.post(CREATE, next).error()).isEqualTo("400 previous_response_not_found");
        RED.post(session + "/events", Json.object().set("items", Json.array().add(say("assistant", " "))))
                .response();
        assertThat(RED.post(COMPACT, next).error()).isEqualTo("400 previous_response_not_found");
    }

    @Test
    void aSavedResponseIsItsOwnItemsAndIsErasedWithItsSession() {
        JsonNode response = RED.post(COMPACT, request(turns(0, 2))).response();
        String id = response.path("id").asText();
        String session = "/v1/sessions/red%2F~gateway%2Fresponses%2F" + id;

        assertThat(RED.get(session + "/items").json().findValues("item"))
                .containsExactlyElementsOf(response.path("output"));
        RED.post(session + "/events", json("{'type':'delete'}")).response();
        assertThat(RED.post(COMPACT, request(turns(2, 3)).put("previous_response_id", id))
                        .error())
                .isEqualTo("400 previous_response_not_found");
    }

    @Test
    void anItemThatIsLargerThanAnEventIsSavedWhole() {
        String text = "é" + "=".repeat(2 * Rig.EVENT_BYTES) + "😀";
        String id = RED.post(COMPACT, request(say("user", text)))
                .response()
                .path("id")
                .asText();

        RED.post(CREATE, request(say("user", "go on")).put("previous_response_id", id))
                .response();

        assertThat(Rig.UPSTREAM.last().body().at("/input/0/content/0/text").asText())
                .isEqualTo(text);
    }

    @Test
    void whatTheFirstReleaseSavedCanBeContinuedUntilItIsChanged() {
        String id = SavedResponses.newId();
        String name = "red/~gateway/responses/" + id;
        String events = Urls.ofSession(name) + "/events";
        String saved = "{\"output\":[" + say("user", "saved long ago") + "]}";
        String text = Ids.hash(List.of(name.getBytes(UTF_8), saved.getBytes(UTF_8))) + saved;
        for (String part : List.of(text.substring(0, 60), text.substring(60))) {
            ObjectNode event =
                    Json.object().put("event_id", "part-" + text.indexOf(part)).put("format", "responses");
            event.putArray("items").addObject().put("role", "assistant").put("content", part);
            RED.post(events, event).response();
        }
        JsonNode next = request(say("user", "go on")).put("previous_response_id", id);

        RED.post(CREATE, next).response();
        assertThat(Rig.UPSTREAM.last().body().path("input"))
                .containsExactly(say("user", "saved long ago"), say("user", "go on"));
        RED.post(events, json("{'items':[{'role':'assistant','content':' '}]}")).response();
        assertThat(RED.post(CREATE, next).error()).isEqualTo("400 previous_response_not_found");
    }

    @Test
    void aTokenNeedsTheWriteScopeAndTheSummarizerThatItNames() {
        JsonNode body = request(turns(0, 1));

        assertThat(RED.with("Authorization", "Bearer reader-token")
                        .post(COMPACT, body)
                        .error())
                .isEqualTo("403 forbidden");
        assertThat(RED.with("Authorization", "Bearer other").post(CREATE, body).error())
                .isEqualTo("401 unauthorized");
        assertThat(BLUE.with("Compactor-Summarizer", "small")
                        .post(COMPACT, body)
                        .error())
                .isEqualTo("403 forbidden");
        assertThat(RED.with("Compactor-Summarizer", "absent")
                        .post(COMPACT, body)
                        .error())
                .isEqualTo("400 invalid_value");
    }

    @Test
    void compactingNeedsNeitherAnUpstreamNorAModel() throws IOException {
        try (Rig.Variant bare = new Rig.Variant("{}")) {
            assertThat(types(bare.client
                            .post(COMPACT, json("{'model':'m','input':'hi'}"))
                            .output()))
                    .endsWith("compaction");
            assertThat(bare.client.post(CREATE, request(turns(0, 1))).error()).isEqualTo("501 not_configured");
        }
    }

    @Test
    void anyInstanceSavesAndContinuesAnyResponse() {
        try (TestService second = Rig.SERVICE.another()) {
            await().atMost(TestKafka.PATIENCE)
                    .ignoreExceptions()
                    .until(() -> second.sessions().share().partitions().size() == 1);
            Rig.Client other = new Rig.Client(second.url(), RED.headers());
            Set<Boolean> savedOnFirst = new HashSet<>();
            while (savedOnFirst.size() < 2) {
                String id = RED.post(COMPACT, request(turns(0, 1)))
                        .response()
                        .path("id")
                        .asText();
                savedOnFirst.add(Rig.SERVICE
                        .sessions()
                        .ownerOf("red/~gateway/responses/" + id)
                        .isEmpty());

                assertThat(other.post(COMPACT, request(turns(1, 2)).put("previous_response_id", id))
                                .output())
                        .hasSize(3);
            }
        }
        await().atMost(TestKafka.PATIENCE)
                .ignoreExceptions()
                .until(() -> Rig.SERVICE.sessions().share().partitions().size() == 2);
    }
}

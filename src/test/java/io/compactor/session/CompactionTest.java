package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.CompactionRequest;
import io.compactor.records.Context;
import io.compactor.records.Context.Status;
import io.compactor.records.Limits;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.transcript.Json;
import java.util.List;
import org.junit.jupiter.api.Test;

class CompactionTest {
    private static final Limits SMALL_RECORDS = new Limits(512 * 1024, 512 * 1024, 10_000, 256);

    @Test
    void theContextWaitsForTheSummaryAndThenFallsToTheTarget() {
        Talk talk = new Talk("");
        CompactionRequest request = talk.turnsUntilRequest();
        assertThat(talk.context().tokens()).isBetween(7_500L, 7_900L);
        assertThat(talk.context().generation()).isZero();
        talk.summarize(request, "word ".repeat(request.maxTokens() - 5));
        assertThat(talk.context().tokens()).isLessThanOrEqualTo(3_500);
        assertThat(talk.context().checkpoint().hiddenThrough())
                .isEqualTo(request.range().to());
        assertThat(talk.context().checkpoint().requestId()).isEqualTo(request.requestId());
        assertThat(talk.all(Output.Window.class)).hasSize(1);
    }

    @Test
    void anEmergencyDigestIsReplacedAsTheSummarizerCatchesUp() {
        Talk talk = new Talk("");
        CompactionRequest first = talk.turnsUntilRequest();
        Context full = talk.turns(40);
        assertThat(full.problem().code()).isEqualTo("summary_pending");
        assertThat(talk.requests()).hasSize(1);
        talk.summarize(first, "First part.");
        assertThat(talk.context().items()).isEqualTo(full.items());
        assertThat(talk.request().previousSummary()).isEqualTo("First part.");
        assertThat(talk.request().range().from()).isEqualTo(first.range().to() + 1);
        assertThat(talk.settle().status()).isEqualTo(Status.OK);
        assertThat(talk.text()).doesNotContain("<digest>");
    }

    @Test
    void aCutInTheMiddleOfATurnNamesItsTask() {
        Talk talk = new Talk("");
        talk.append(Talk.json("{'role': 'user', 'content': 'Port the parser.'}"));
        for (int i = 0; talk.requests().size() < 2; i++) {
            talk.settle();
            talk.append(talk.call("c" + i, "run"), talk.result("c" + i, 500));
        }
        assertThat(talk.request().task()).isEqualTo("Port the parser.");
        assertThat(talk.request().endsMidTurn()).isTrue();
    }

    @Test
    void identicalInstructionsAreKeptOnceAndReleasedOnesNotAtAll() {
        Talk talk = new Talk("");
        ObjectNode rule = talk.message("system", 10);
        ObjectNode passing = talk.message("developer", 10);
        talk.append(rule, talk.user(5), rule);
        talk.send("{'pin': false}", passing);
        talk.turnsUntilRequest();
        talk.settle();
        assertThat(talk.items()).startsWith(rule).containsOnlyOnce(rule).doesNotContain(passing);
    }

    @Test
    void aLongFirstRequestIsClippedAndALongLatestOneIsNot() {
        Talk talk = new Talk("");
        ObjectNode latest = talk.user(1_000);
        talk.append(talk.user(3_000), talk.assistant(10), latest);
        for (int i = 0; !talk.context().compacting(); i++) {
            talk.append(talk.call("c" + i, "run"), talk.result("c" + i, 300));
        }
        assertThat(talk.settle().tokens()).isLessThanOrEqualTo(3_500);
        assertThat(talk.items()).contains(latest);
        assertThat(talk.items().get(0).toString()).contains("[2]", "the whole item is seq 1]");
    }

    @Test
    void onlyTheLargestItemsAreClippedAndOnlyDownToTheTarget() {
        Talk talk = new Talk("");
        ObjectNode request = talk.user(200);
        Context context = talk.append(request, talk.call("c", "run"), talk.result("c", 50_000));
        assertThat(context.tokens()).isBetween(3_000L, 3_500L);
        assertThat(context.status()).isEqualTo(Status.OK);
        assertThat(talk.items()).startsWith(request);
        assertThat(talk.requests()).isEmpty();
    }

    @Test
    void compactingWithNothingToFoldChangesNothing() {
        Talk talk = new Talk("");
        List<JsonNode> before = List.of(talk.user(5), talk.assistant(5));
        talk.append(before.toArray(JsonNode[]::new));
        talk.send("{'type': 'compact'}");
        assertThat(talk.items()).isEqualTo(before);
        assertThat(talk.requests()).isEmpty();
    }

    @Test
    void compactingWithInstructionsReplacesARequestThatLacksThem() {
        Talk talk = new Talk("'summary_instructions': 'Keep dates.'");
        CompactionRequest plain = talk.turnsUntilRequest();
        talk.send("{'type': 'compact', 'instructions': 'Keep names.'}");
        assertThat(talk.request().instructions()).isEqualTo("Keep dates.\nKeep names.");
        assertThat(talk.summarize(plain, "Without names.")).isEqualTo(Output.Verdict.STALE);
        assertThat(talk.settle().checkpoint().reason()).isEqualTo(Reason.MANUAL);
    }

    @Test
    void instructionsThatCannotFitAskForNothingUntilTheyAreReleased() {
        Talk talk = new Talk("");
        talk.append(talk.message("system", 14_000));
        assertThat(talk.turns(10).problem().code()).isEqualTo("context_required_too_large");
        assertThat(talk.requests()).isEmpty();
        talk.send("{'type': 'unpin', 'seqs': [1]}");
        assertThat(talk.settle().status()).isEqualTo(Status.OK);
    }

    @Test
    void aLowThresholdScalesTheTargetDown() {
        Talk talk = new Talk("'context_window': 200000, 'compact_threshold': 3000");
        talk.turnsUntilRequest();
        assertThat(talk.context().tokens()).isBetween(3_000L, 3_400L);
        assertThat(talk.settle().tokens()).isLessThanOrEqualTo(1_400);
    }

    @Test
    void imagesTriggerByBytesSoThatEveryWindowFitsARecord() {
        Talk talk = new Talk("chat", "'context_window': 1000000", SMALL_RECORDS);
        String url = "data:image/png;base64," + "A".repeat(90_000);
        for (int i = 0; i < 20; i++) {
            JsonNode image = Talk.json(
                    "{'role': 'user', 'content': [{'type': 'image_url', 'image_url': {'url': '" + url + "'}}]}");
            talk.send("{'publish': true}", image, talk.assistant(5));
            talk.settle();
        }
        assertThat(talk.context().generation()).isPositive();
        assertThat(talk.all(Output.Window.class))
                .allSatisfy(window -> assertThat(
                                Json.tree(window.json()).path("items").isArray())
                        .isTrue());
        assertThat(talk.requests())
                .allSatisfy(out -> assertThat(out.json().length).isLessThan(512 * 1024));
    }

    @Test
    void aWindowThatCannotFitARecordIsPublishedAsALink() {
        Talk talk = new Talk("chat", "'auto_compact': false", SMALL_RECORDS);
        talk.append(talk.user(60_000));
        talk.send("{'publish': true}", talk.assistant(60_000));
        JsonNode window = Json.tree(talk.last(Output.Window.class).json());
        assertThat(window.path("items").isNull()).isTrue();
        assertThat(window.path("href").asText()).isEqualTo("/v1/sessions/team%2F1/context");
    }

    @Test
    void aContextPostedIntoANewSessionBringsItsSummaryAlong() {
        Talk old = new Talk("");
        old.summarize(old.turnsUntilRequest(), "We chose Postgres.");
        Talk next = new Talk("");
        next.append(old.items().toArray(JsonNode[]::new));
        CompactionRequest request = next.turnsUntilRequest();
        assertThat(request.previousSummary()).isEqualTo("We chose Postgres.");
        assertThat(request.items().toString()).doesNotContain("Postgres");
        next.settle();
        assertThat(next.text()).containsOnlyOnce("<compacted_history");
    }

    @Test
    void droppingCallsNoSummarizer() {
        Talk talk = new Talk("'summarizer': 'drop'");
        Context context = talk.turns(60);
        assertThat(context.checkpoint().source()).isEqualTo(Source.NONE);
        assertThat(context.status()).isEqualTo(Status.OK);
        assertThat(talk.requests()).isEmpty();
    }

    @Test
    void namesInClearedOutputsAreListedAfterTheInstructions() {
        Talk talk = new Talk("'clear_tool_outputs': true");
        ObjectNode rule = talk.message("system", 5);
        ObjectNode output = talk.result("o", 0).put("content", "billing/rounding.py" + " word".repeat(900));
        talk.append(rule, talk.user(5), talk.call("o", "run"), output);
        for (int i = 0; talk.context().generation() == 0; i++) {
            talk.append(talk.call("c" + i, "run"), talk.result("c" + i, 900));
        }
        assertThat(talk.items()).startsWith(rule).doesNotContain(output);
        assertThat(talk.items().get(1).toString()).contains("<references>", "rounding.py");
    }

    @Test
    void clearingSparesNamedToolsAndTheSummarizerSeesTheOriginals() {
        Talk talk = new Talk("'clear_tool_outputs': true, 'keep_tool_outputs': ['plan'], 'summary_clip_tokens': 0");
        ObjectNode plan = talk.result("p", 300);
        ObjectNode output = talk.result("o", 900);
        talk.append(talk.user(5), talk.call("p", "plan"), plan, talk.call("o", "run"), output);
        for (int i = 0; talk.context().generation() == 0; i++) {
            talk.append(talk.call("c" + i, "run"), talk.result("c" + i, 900));
        }
        assertThat(talk.context().checkpoint().source()).isEqualTo(Source.NONE);
        assertThat(talk.items()).contains(plan).doesNotContain(output);
        assertThat(talk.text()).contains("the whole item is seq 5]");
        assertThat(talk.turnsUntilRequest().items().get(4).tree()).isEqualTo(output);
    }

    @Test
    void clippingTheLargestItemSparesTheOthers() {
        Talk talk = new Talk("");
        ObjectNode request = talk.user(1_000);
        ObjectNode calls = talk.call("a", "run");
        calls.withArray("tool_calls")
                .add(talk.call("b", "run").path("tool_calls").get(0));
        ObjectNode smaller = talk.result("a", 1_500);
        assertThat(talk.append(request, calls, smaller, talk.result("b", 50_000))
                        .tokens())
                .isLessThanOrEqualTo(3_500);
        assertThat(talk.items()).startsWith(request, calls, smaller);
    }

    @Test
    void theTailGivesWayToALongLatestRequest() {
        Talk talk = new Talk("");
        talk.turns(3);
        ObjectNode request = talk.user(1_500);
        talk.append(request);
        for (int i = 0; i < 40; i++) {
            talk.append(talk.call("c" + i, "run"), talk.result("c" + i, 300));
            assertThat(talk.items()).contains(request);
        }
    }

    @Test
    void textBesideResultsDoesNotDisplaceTheUsersRequest() {
        Talk talk = new Talk("anthropic", "", Limits.DEFAULT);
        talk.turns(3);
        ObjectNode request = talk.user(20);
        talk.append(request);
        for (int i = 0; i < 60; i++) {
            talk.append(
                    Talk.json("{'role': 'assistant', 'content': [{'type': 'tool_use', 'id': 't" + i
                            + "', 'name': 'run', 'input': {}}]}"),
                    Talk.json("{'role': 'user', 'content': [{'type': 'tool_result', 'tool_use_id': 't" + i
                            + "', 'content': '" + " word".repeat(300) + "'}, {'type': 'text', 'text': 'Reminder:"
                            + " word".repeat(40) + "'}]}"));
            talk.settle();
        }
        assertThat(talk.items()).contains(request);
    }

    @Test
    void aPlainTextDocumentIsText() {
        Talk talk = new Talk("anthropic", "", Limits.DEFAULT);
        talk.append(
                Talk.json(
                        "{'role': 'user', 'content': [{'type': 'document', 'source': {'type': 'text', 'data': 'marmalade'}}]}"));
        assertThat(talk.reader
                        .search(Talk.ID, "marmalade", 1, null)
                        .orElseThrow()
                        .data())
                .hasSize(1);
    }

    @Test
    void aLargeAsyncCallCanBeCompactedOnceItIsAnswered() {
        Talk talk = new Talk("responses", "", Limits.DEFAULT);
        talk.append(
                talk.user(5),
                Talk.json("{'type': 'function_call', 'call_id': 'a', 'name': 'run', 'async': true, 'arguments': '"
                        + " word".repeat(11_000) + "'}"));
        talk.append(Talk.json("{'type': 'function_call_output', 'call_id': 'a', 'output': 'done'}"));
        talk.turns(1);
        assertThat(talk.settle().status()).isEqualTo(Status.OK);
    }
}

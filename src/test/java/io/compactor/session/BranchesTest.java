package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Context.Status;
import io.compactor.records.Limits;
import io.compactor.records.Reason;
import io.compactor.records.Refusal.Code;
import io.compactor.transcript.RawJson;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Pins, rewinds and providers' compaction items. */
class BranchesTest {
    private static final ObjectNode SEALED = Talk.json("{'type': 'compaction', 'encrypted_content': 'sealed'}");

    @Test
    void pinningAHiddenResultBringsBackItsWholeGroup() {
        Talk talk = new Talk("");
        List<JsonNode> group = List.of(talk.call("c", "run"), talk.result("c", 50));
        talk.append(talk.user(5), group.get(0), group.get(1));
        talk.turnsUntilRequest();
        talk.settle();
        talk.send("{'type': 'pin', 'seqs': [3]}");
        assertThat(talk.items()).containsSequence(group);
        assertThat(talk.context().checkpoint().reason()).isEqualTo(Reason.PIN);
        talk.send("{'type': 'unpin', 'seqs': [3]}");
        assertThat(talk.items()).doesNotContainAnyElementsOf(group);
    }

    @Test
    void pinningInTheTailStartsNoGeneration() {
        Talk talk = new Talk("");
        talk.turns(2);
        talk.send("{'type': 'pin', 'seqs': [2]}");
        assertThat(talk.context().generation()).isZero();
    }

    @Test
    void aRewindIntoTheTailKeepsTheSummaryAndOneBehindItRestoresTheOriginals() {
        Talk talk = new Talk("");
        talk.turns(3);
        List<JsonNode> start = talk.items();
        talk.summarize(talk.turnsUntilRequest(), "The first part.");
        long end = talk.context().lastSeq();
        talk.send("{'type': 'rewind', 'to': " + (end - 1) + "}");
        assertThat(talk.text()).contains("The first part.");
        talk.send("{'type': 'rewind', 'to': 6}");
        assertThat(talk.items()).isEqualTo(start);
        talk.send("{'type': 'rewind', 'to': " + end + "}");
        assertThat(talk.text()).contains("The first part.");
        assertThat(talk.requests()).hasSize(1);
    }

    @Test
    void aRewindCancelsTheRequestAndReopensTheCallsOfItsTarget() {
        Talk talk = new Talk("");
        talk.append(talk.user(5), talk.call("c", "run"), talk.result("c", 5));
        CompactionRequest request = talk.turnsUntilRequest();
        ObjectNode other = talk.result("c", 5);
        long next = talk.context().lastSeq() + 1;
        talk.send("{'type': 'rewind', 'to': 2}", other);
        assertThat(talk.summarize(request, "Of the other branch.")).isEqualTo(Output.Verdict.STALE);
        assertThat(talk.items()).endsWith(other);
        assertThat(talk.context().seqs()).containsExactly(1L, 2L, next);
    }

    @Test
    void aBranchSummaryCoversWhatWasLeftBackToTheCommonAncestor() {
        Talk talk = new Talk("");
        talk.turns(4);
        talk.send("{'type': 'rewind', 'to': 2}", talk.user(5), talk.assistant(200));
        talk.send("{'type': 'rewind', 'to': 6, 'summarize': true}");
        assertThat(talk.request().kind()).isEqualTo(CompactionRequest.Kind.BRANCH);
        assertThat(talk.request().seqs()).containsExactly(9L, 10L);
        talk.summarize(talk.request(), "We tried a cache.");
        assertThat(talk.text()).contains("We tried a cache.");
        talk.send("{'type': 'rewind', 'to': 0}");
        assertThat(talk.items()).isEmpty();
    }

    @Test
    void aProvidersItemServesItsModelAndCatchingUpStartsWithAnother() {
        Talk talk = new Talk("responses", "", Limits.DEFAULT);
        talk.send("{'model': 'a'}", talk.user(5), talk.assistant(300), talk.user(5), SEALED, talk.assistant(5));
        assertThat(talk.context().seqs()).containsExactly(1L, 3L, 4L, 5L);
        assertThat(talk.context().status()).isEqualTo(Status.OK);
        assertThat(talk.reader.context(Talk.ID, "b").orElseThrow().items().toString())
                .doesNotContain("sealed")
                .contains("<digest>");
        assertThat(talk.requests()).isEmpty();
        talk.send("{'model': 'b'}");
        assertThat(talk.request().seqs()).containsExactly(1L, 2L, 3L);
        assertThat(talk.settle().items().toString()).doesNotContain("sealed");
    }

    @Test
    void aSignedBlockComesFirst() {
        Talk talk = new Talk("anthropic", "", Limits.DEFAULT);
        JsonNode block = Talk.json("{'role': 'assistant', 'content': [{'type': 'compaction', 'content': 'So far.',"
                + " 'encrypted_content': 'sealed', 'signature': 's'}]}");
        talk.append(talk.user(5), talk.assistant(300), block, talk.user(5));
        assertThat(talk.context().seqs()).containsExactly(3L, 1L, 4L);
    }

    @Test
    void anItemWithoutCiphertextIsMalformed() {
        Talk talk = new Talk("responses", "", Limits.DEFAULT);
        assertThat(talk.send("{}", Talk.json("{'type': 'compaction'}"))
                        .refusal()
                        .code())
                .isEqualTo(Code.MALFORMED_ITEM);
    }

    @Test
    void aProviderSideSummarizerIsSentItsOwnEarlierItem() {
        Talk talk = new Talk("responses", "'summarizer': 'native'", Limits.DEFAULT);
        talk.answer(CompactionResult.compaction(talk.turnsUntilRequest(), RawJson.of(SEALED)));
        Context bound = talk.context();
        assertThat(talk.items()).contains(SEALED);
        assertThat(bound.compacting()).isFalse();
        assertThat(talk.turnsUntilRequest().context().items())
                .startsWith(bound.items().toArray(RawJson[]::new));
    }

    @Test
    void aBranchSummaryGoesWhenTheSessionReturnsToThatBranch() {
        Talk talk = new Talk("");
        talk.turns(10);
        List<JsonNode> all = talk.items();
        talk.send("{'type': 'rewind', 'to': 6, 'summarize': true}");
        talk.settle();
        talk.send("{'type': 'rewind', 'to': 10}");
        assertThat(talk.items()).isEqualTo(all.subList(0, 10));
    }

    @Test
    void aBranchSummaryShowsBesideAProvidersItem() {
        Talk talk = new Talk("responses", "", Limits.DEFAULT);
        talk.append(talk.user(5), talk.assistant(300), talk.user(5), SEALED, talk.assistant(5));
        talk.turns(3);
        talk.send("{'type': 'rewind', 'to': 7, 'summarize': true}");
        talk.summarize(talk.request(), "We tried a cache.");
        assertThat(talk.text()).contains("sealed", "We tried a cache.");
    }

    @Test
    void anotherModelReadsWhatClaudesBlockSays() {
        Talk talk = new Talk("anthropic", "", Limits.DEFAULT);
        talk.send(
                "{'model': 'a'}",
                Talk.json("{'role': 'assistant', 'content': [{'type': 'compaction',"
                        + " 'content': 'We chose Postgres.', 'encrypted_content': 'sealed'}]}"),
                talk.user(5));
        talk.send("{'model': 'b'}");
        assertThat(talk.text()).contains("We chose Postgres.").doesNotContain("sealed");
    }
}

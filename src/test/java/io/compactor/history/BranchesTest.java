package io.compactor.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Format;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What retries, side requests and sub-agents cost a conversation, and which history each id shows. */
class BranchesTest {
    private final Rig rig = new Rig(Format.anthropic());
    private final List<JsonNode> history = new ArrayList<>(List.of(rig.user()));

    private List<JsonNode> plus(JsonNode... more) {
        return Stream.concat(history.stream(), Stream.of(more)).toList();
    }

    private JsonNode answer() {
        return rig.format.message("assistant", rig.text(5));
    }

    /** Returns what went on last. */
    private List<JsonNode> afterACutWithThinking() {
        while (rig.loop("s", history, 1).generation() == 0) {
            assertThat(history).hasSizeLessThan(100);
        }
        List<JsonNode> sent = rig.forwarded(rig.loop("s", history, 1));
        assertThat(sent.toString()).contains("Recap", "signature");
        return sent;
    }

    private void dropLastStep() {
        history.subList(history.size() - 2, history.size()).clear();
    }

    @Test
    void regeneratingEveryAnswerCostsNoMoreSummariesAndNoDigest() {
        Rig straight = new Rig(rig.format);
        straight.loop("s", new ArrayList<>(history), 40);

        for (int step = 0; step < 40; step++) {
            rig.loop("s", history, 1);
            dropLastStep();
            String sent = rig.forwarded(rig.loop("s", history, 1)).toString();
            assertThat(sent.contains("Recap")).isEqualTo(sent.contains("compacted_history"));
        }

        assertThat(rig.summarized).isNotEmpty().hasSizeLessThanOrEqualTo(straight.summarized.size());
    }

    @Test
    void aBranchWaitsForTheSummaryThatIsOutAndThenUsesIt() {
        String name = Terms.CLIENTS + "s";
        for (rig.send(name, history); !isCompacting(); rig.send(name, history)) {
            history.addAll(rig.toolStep(history, 100));
        }
        dropLastStep();
        for (int step = 0; step < 3; step++) {
            history.addAll(rig.toolStep(history, 100));
            assertThat(rig.memory.takeRequest(rig.send(name, history).sessionId()))
                    .isEmpty();
        }
        rig.summarize(name);

        assertThat(rig.forwarded(rig.loop(name, history, 1)).toString()).contains("Recap");
        assertThat(rig.summarized).hasSize(1);
    }

    private boolean isCompacting() {
        return rig.sessions.list("", null, 1).join().data().get(0).compacting();
    }

    @Test
    void aBranchCountsTheThinkingThatItInherits() {
        Prepared first = rig.loop("s", history, 4);
        dropLastStep();

        assertThat(rig.loop("s", history, 1).tokens()).isCloseTo(first.tokens(), within(5L));
    }

    @Test
    void anEarlierTurnThatIsSentAgainGoesOutAsItDid() {
        history.addAll(rig.toolStep(afterACutWithThinking(), 5));
        history.addAll(List.of(answer(), rig.user()));
        List<JsonNode> earlier = plus();
        Prepared first = rig.send("s", earlier);
        history.addAll(rig.toolStep(rig.forwarded(first), 5));
        rig.send("s", history);

        assertThat(rig.forwarded(first).toString()).contains("Recap", "signature");
        assertThat(rig.send("s", earlier).body()).isEqualTo(first.body());
    }

    @Test
    void aSideQuestionUnderAnotherSystemPromptLeavesTheThinking() {
        List<JsonNode> before = afterACutWithThinking();
        history.addAll(rig.toolStep(before, 5));
        HistoryRequest aside = rig.read(rig.body(plus(rig.user())).put("system", "Write a title."));
        rig.instances.get(0).prepare(rig.sessions, aside, Rig.terms("s")).join();

        assertThat(rig.forwarded(rig.send("s", history))).startsWith(before.toArray(JsonNode[]::new));
    }

    @Test
    void aConversationThatBeginsWithAnothersFirstWordsGetsNoIdThatShowsTheOther() {
        List<JsonNode> opening = plus();
        rig.loop(null, history, 2);

        assertThat(rig.originals(rig.send(null, opening).sessionId())).isEqualTo(opening);
    }

    @Test
    void agentsThatShareAClientsIdEachReadTheirOwnHistory() {
        String name = Terms.CLIENTS + "s";
        String parent = rig.loop(name, history, 3).sessionId();
        List<JsonNode> delegated = new ArrayList<>(history.subList(0, 3));
        delegated.add(rig.user());
        String child = rig.loop(name, delegated, 2).sessionId();

        assertThat(rig.originals(parent)).isEqualTo(history);
        assertThat(rig.originals(child)).isEqualTo(delegated);
    }

    @Test
    void aRequestForATitleDoesNotBecomeTheMainLine() {
        rig.loop("s", history, 3);
        rig.send("s", List.of(rig.user(), answer(), rig.user()));

        assertThat(rig.originals("s")).isEqualTo(history);
    }

    @Test
    void aClientMaySendBackTheIdOfABranch() {
        rig.loop("s", history, 3);
        dropLastStep();
        String branch = rig.loop("s", history, 1).sessionId();

        Prepared later = rig.loop(branch, history, 20);

        assertThat(later.sessionId()).isEqualTo(branch).isNotEqualTo("s");
        assertThat(rig.forwarded(later).toString()).contains("Recap");
        assertThat(rig.originals(branch)).isEqualTo(history);
    }
}

package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context.Status;
import io.compactor.records.Failure;
import io.compactor.records.Source;
import io.compactor.session.Output.Verdict;
import io.compactor.summary.LocalSummarizer;
import io.compactor.summary.Prompt;
import io.compactor.summary.PromptTemplate;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A provider refuses some prompts, and does not say which part of them. */
class RefusalsTest {
    private final Talk talk = new Talk("");
    private final Set<Long> summarized = new HashSet<>();
    private final List<Verdict> verdicts = new ArrayList<>();
    private boolean fallsBack;

    @ParameterizedTest
    @CsvSource({"REFUSED, false", "INVALID_REQUEST, false", "REFUSED, true", "INVALID_REQUEST, true"})
    void onlyTheRefusedItemIsGivenUpOnAndNoLaterRequestQuotesIt(Failure.Type type, boolean withFallback) {
        fallsBack = withFallback;
        talk.turns(5);
        talk.append(talk.user(20), talk.assistant(0).put("content", "quince" + " word".repeat(300)));
        talk.turnsUntilRequest();

        answerAll(type, prompt -> prompt.contains("quince"));

        assertThat(verdicts).containsOnlyOnce(Verdict.GAVE_UP).hasSizeLessThan(25);
        assertThat(unsummarized()).containsExactly(12L);
        assertThat(talk.context().status()).isEqualTo(Status.OK);
        assertThat(talk.requests())
                .anyMatch(out -> String.valueOf(out.request().previousSummary()).contains("12 to 12 are left out"));
    }

    @Test
    void aRefusedRequestIsNotSentAgainAsTheTask() {
        talk.append(talk.user(0).put("content", "quince" + " word".repeat(250)));
        for (int i = 0; !talk.context().compacting(); i++) {
            talk.append(talk.call("c" + i, "run"), talk.result("c" + i, 300));
        }

        answerAll(Failure.Type.REFUSED, prompt -> prompt.contains("quince"));

        assertThat(unsummarized()).containsExactly(1L);
        assertThat(talk.request().task()).isNull();
    }

    @Test
    void aPreviousSummaryThatIsRefusedIsLeftOutAndTheSpanIsNot() {
        talk.summarize(talk.turnsUntilRequest(), "It was about a quince.");
        talk.turnsUntilRequest();

        answerAll(Failure.Type.INVALID_REQUEST, prompt -> prompt.contains("quince"));

        assertThat(verdicts).doesNotContain(Verdict.GAVE_UP);
        assertThat(talk.request().previousSummary()).startsWith("(Earlier history is left out");
        assertThat(talk.context().status()).isEqualTo(Status.OK);
    }

    @Test
    void anOverflowInUnknownWordsGetsSmallerSpans() {
        talk.turnsUntilRequest();

        answerAll(Failure.Type.INVALID_REQUEST, prompt -> prompt.length() > 10_000);

        assertThat(verdicts).contains(Verdict.FAILED).doesNotContain(Verdict.GAVE_UP);
        assertThat(unsummarized()).isEmpty();
    }

    @Test
    void aWrongSettingIsRetriedAtTheLongestDelayWithNothingGivenUp() {
        talk.turnsUntilRequest();
        answerAll(Failure.Type.INVALID_REQUEST, prompt -> true);
        for (int i = 0; i < 50; i++) {
            int sent = talk.requests().size();
            talk.pass(5_900);
            assertThat(talk.requests()).hasSize(sent);
            talk.pass(100);
            answerAll(Failure.Type.INVALID_REQUEST, prompt -> true);
            assertThat(talk.requests()).hasSize(sent + 1);
        }
        assertThat(talk.context().generation()).isZero();
        assertThat(talk.context().problem().message()).startsWith("invalid_request");

        talk.pass(6_000);
        answerAll(Failure.Type.INVALID_REQUEST, prompt -> false);

        assertThat(unsummarized()).isEmpty();
        assertThat(talk.context().status()).isEqualTo(Status.OK);
    }

    @Test
    void underAWrongSettingTheFallbacksDigestStandsIn() {
        fallsBack = true;
        CompactionRequest first = talk.turnsUntilRequest();

        answerAll(Failure.Type.INVALID_REQUEST, prompt -> true);

        assertThat(talk.context().checkpoint().summarizedThrough())
                .isEqualTo(first.range().to());
        assertThat(talk.context().checkpoint().source()).isEqualTo(Source.LOCAL);
        assertThat(talk.context().status()).isEqualTo(Status.DEGRADED);
    }

    @Test
    void aFilterThatRefusesEverythingCostsFewCalls() {
        talk.turnsUntilRequest();

        answerAll(Failure.Type.REFUSED, prompt -> true);

        assertThat(talk.context().compacting()).isFalse();
        assertThat(verdicts).hasSizeLessThan(30);
    }

    /** Answers each request that has no answer yet, and those that follow from it at once. */
    private void answerAll(Failure.Type type, Predicate<String> refuses) {
        Failure failure = new Failure(type, "no", null, null, true);
        int calls = 0;
        for (int answered = 0; answered < talk.requests().size() && calls++ < 200; ) {
            answered = talk.requests().size();
            CompactionRequest request = talk.request();
            CompactionResult result = CompactionResult.summary(request, "Summary " + answered, Source.MODEL);
            if (refuses.test(Prompt.standalone(request, PromptTemplate.DEFAULT).user())) {
                result = fallsBack
                        ? new LocalSummarizer().summarize(request).join().asFallbackFor(failure)
                        : CompactionResult.failed(request, failure);
            }
            Verdict verdict = talk.answer(result);
            verdicts.add(verdict);
            if (verdict == Verdict.APPLIED) {
                summarized.addAll(request.seqs());
            }
        }
    }

    private List<Long> unsummarized() {
        return LongStream.rangeClosed(1, talk.context().checkpoint().summarizedThrough())
                .filter(seq -> !summarized.contains(seq))
                .boxed()
                .toList();
    }
}

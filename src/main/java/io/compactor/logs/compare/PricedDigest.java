package io.compactor.logs.compare;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.session.SessionSettings;
import io.compactor.summary.LocalSummarizer;
import io.compactor.summary.Prompt;
import io.compactor.summary.PromptTemplate;
import io.compactor.summary.Summarizer;
import io.compactor.summary.SummarizerProfile;
import io.compactor.transcript.Tokens;
import io.compactor.transcript.Usage;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Shows what summaries would cost, with no model: it answers with a digest, and bills the prompt that a model would
 * read and an answer of the length that was asked for. Requests for any other name go to {@code others}.
 */
record PricedDigest(Summarizer others) implements Summarizer {
    static final String NAME = "priced digest";

    private static final SummarizerProfile PROFILE =
            new SummarizerProfile(128_000, Duration.ofMinutes(1), Duration.ofSeconds(1), SummarizerProfile.Input.SPAN);

    static SessionSettings addedTo(SessionSettings settings) {
        Map<String, SummarizerProfile> summarizers = new HashMap<>(settings.summarizers());
        summarizers.put(NAME, PROFILE);
        return new SessionSettings(settings.defaults(), settings.limits(), summarizers);
    }

    @Override
    public CompletableFuture<CompactionResult> summarize(CompactionRequest request) {
        if (!request.summarizer().equals(NAME)) {
            return others.summarize(request);
        }
        Prompt prompt = Prompt.standalone(request, PromptTemplate.DEFAULT);
        double scale = request.format().usualScale();
        long input = Math.round(scale * (Tokens.of(prompt.system()) + Tokens.of(prompt.user())));
        Usage billed = new Usage(input, 0, 0, Math.round(scale * request.targetTokens()));
        return new LocalSummarizer().summarize(request).thenApply(digest -> digest.withCost(null, billed));
    }
}

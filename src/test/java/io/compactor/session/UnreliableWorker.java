package io.compactor.session;

import static io.compactor.session.Invariants.require;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Source;
import io.compactor.summary.SummarizerProfile;
import io.compactor.summary.SummarizerProfile.Input;
import io.compactor.testing.WireRules;
import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Tokens;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** Holds the requests of a simulation, and answers them late, twice, out of order, badly or never. */
final class UnreliableWorker {
    private static final List<Failure.Type> FAILURES = List.of(Failure.Type.values());

    static final Map<String, SummarizerProfile> PROFILES = Map.of(
            "default", profile(128_000, Input.SPAN),
            "small", profile(3_000, Input.SPAN),
            "native", profile(128_000, Input.CONTEXT_TO_CUT),
            "shared", profile(128_000, Input.WHOLE_CONTEXT));

    /** The id of the newest request. */
    String current;

    private final Random random;
    private final RandomTranscript transcript;
    private final List<CompactionRequest> inbox = new ArrayList<>();
    /** Whether its model mostly answers badly. */
    private final boolean stubborn;
    /** Whether its provider refuses most requests in a way that may be about their input. */
    private final boolean refusing;

    private Shadow shadow;
    private int written;

    record Answer(CompactionRequest request, CompactionResult result, boolean good) {}

    UnreliableWorker(Random random, RandomTranscript transcript) {
        this.random = random;
        this.transcript = transcript;
        int temper = random.nextInt(6);
        this.stubborn = temper < 2;
        this.refusing = temper == 2;
    }

    private static SummarizerProfile profile(int window, Input input) {
        return new SummarizerProfile(window, Duration.ofSeconds(20), Duration.ofMillis(100), input);
    }

    void receive(CompactionRequest request, Shadow session) {
        shadow = session;
        current = request.requestId();
        inbox.add(request);
        long tokens = request.items().stream()
                .mapToLong(item -> request.format().read(item).facts().textTokens())
                .sum();
        int window = PROFILES.get(request.summarizer()).contextWindow();
        require("Covered", tokens + request.maxTokens() <= window, () -> tokens + " tokens for a window of " + window);
        if (request.context() != null) {
            List<String> violations = WireRules.violations(
                    request.format().name(),
                    request.context().items().stream().map(RawJson::tree).toList());
            require("Valid", violations.isEmpty(), () -> "the request's context: " + violations);
        }
    }

    Optional<Answer> answer(boolean reliably) {
        if (inbox.isEmpty()) {
            return Optional.empty();
        }
        int index = random.nextBoolean() ? inbox.size() - 1 : random.nextInt(inbox.size());
        CompactionRequest request = !reliably && random.nextInt(5) == 0 ? inbox.get(index) : inbox.remove(index);
        int roll = reliably ? 100 : stubborn && random.nextBoolean() ? 45 : random.nextInt(100);
        if (roll < 5) {
            return Optional.empty();
        }
        if (!reliably && refusing && random.nextInt(4) > 0) {
            Failure.Type type = random.nextBoolean() ? Failure.Type.REFUSED : Failure.Type.INVALID_REQUEST;
            Failure refusal = new Failure(type, "no", null, null, true);
            return Optional.of(new Answer(request, CompactionResult.failed(request, refusal), false));
        }
        if (roll < 30) {
            Failure.Type type = FAILURES.get(random.nextInt(FAILURES.size()));
            return Optional.of(new Answer(request, CompactionResult.failed(request, Failure.of(type, "no")), false));
        }
        if (roll < 50) {
            String text = roll < 40 ? " \n" : "word ".repeat(request.maxTokens() + 1);
            return Optional.of(new Answer(request, CompactionResult.summary(request, text, Source.MODEL), false));
        }
        if (request.summarizer().equals("native")
                && request.context() != null
                && !request.format().equals(Format.chat())) {
            RandomTranscript.Made item = transcript.compaction();
            shadow.writers.put(item.mark(), request.model());
            return Optional.of(
                    new Answer(request, CompactionResult.compaction(request, RawJson.of(item.json())), true));
        }
        String text = "Summary " + ++written + " </summary>";
        text += " word".repeat(random.nextInt(Math.max(1, request.targetTokens() - Tokens.of(text))));
        return Optional.of(new Answer(request, CompactionResult.summary(request, text, Source.MODEL), true));
    }
}

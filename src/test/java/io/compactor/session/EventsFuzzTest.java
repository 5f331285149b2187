package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Source;
import io.compactor.summary.Prompt;
import io.compactor.summary.PromptTemplate;
import io.compactor.summary.SummarizerProfile;
import io.compactor.testing.Fuzzed;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Each line is an event. It is applied or refused, never a bug, and leaves a session that can be read and that fits. */
class EventsFuzzTest extends Fuzzed {
    private static final SessionSettings SETTINGS = new SessionSettings(
            SessionSettings.DEFAULT.defaults(),
            SessionSettings.DEFAULT.limits(),
            Map.of(
                    "default",
                    new SummarizerProfile(
                            100_000, Duration.ofMinutes(1), Duration.ofSeconds(1), SummarizerProfile.Input.SPAN)));

    EventsFuzzTest() {
        super("events");
    }

    @Override
    protected void check(byte[] input) {
        MemorySessions sessions = new MemorySessions(SETTINGS, () -> 1_000_000);
        for (byte[] event : lines(input)) {
            throwBugs(sessions.apply("s", event, null));
            sessions.takeRequest("s").ifPresent(request -> {
                assertThat(Prompt.standalone(request, PromptTemplate.DEFAULT).user())
                        .isNotBlank();
                throwBugs(sessions.answer("s", CompactionResult.summary(request, "Recap.", Source.MODEL)));
            });
            sessions.read("s", reader -> reader.context("s", null)).ifPresent(context -> {
                assertThat(Json.tree(Json.bytes(context)).path("items").isArray())
                        .isTrue();
                assertThat(context.tokens()).isNotNegative();
                assertThat(context.tokens() <= context.limit() || context.status() == Context.Status.OVER_LIMIT)
                        .as("it fits, or says that it does not")
                        .isTrue();
            });
        }
        sessions.read("s", reader -> List.of(reader.search("s", "words a.py", 5, null), reader.breakdown("s")));
    }

    private static void throwBugs(List<Output> outputs) {
        for (Output output : outputs) {
            if (output instanceof Output.Bug bug) {
                throw new AssertionError("an internal error", bug.trace());
            }
        }
    }
}

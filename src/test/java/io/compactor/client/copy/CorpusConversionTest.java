package io.compactor.client.copy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.logs.LogFile;
import io.compactor.logs.Recording;
import io.compactor.logs.Step;
import io.compactor.records.Context;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.session.SessionSettings;
import io.compactor.testing.Copies;
import io.compactor.testing.Needs;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.Part;
import io.compactor.transcript.RawJson;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Real agents' logs, compacted under a small window and then forked into each other format. */
class CorpusConversionTest {
    private static final SessionSettings SETTINGS = new SessionSettings(
            Policy.DEFAULT.with(Copies.json("{'context_window': 64000}")), Limits.DEFAULT, Map.of());

    @TestFactory
    Stream<DynamicTest> everyLogConvertsToBothOtherFormatsWithEveryContextValid() throws IOException {
        List<Path> logs = Needs.corpus();
        assertThat(logs).isNotEmpty();
        return logs.stream()
                .map(log -> DynamicTest.dynamicTest(
                        log.getFileName().toString(),
                        () -> LogFile.read(log).recordings().forEach(CorpusConversionTest::convert)));
    }

    private static void convert(Recording recording) {
        Copies copies = new Copies(SETTINGS);
        for (Step step : recording.withoutPolicyField("context_window").steps()) {
            copies.send("log", Json.bytes(step.editableEvent().without("usage")));
            copies.summarize("log");
        }
        List<Part> said = parts(recording.format(), branchOf(copies, "log"));
        for (Format format : Format.all()) {
            String id = format.name();
            copies.fork("log", "{'to': '%s', 'format': '%s'}".formatted(id, format));
            if (format.equals(recording.format())) {
                assertThat(copies.context(id).items())
                        .isEqualTo(copies.context("log").items());
            } else {
                assertGood(copies.context(id));
                List<RawJson> items = branchOf(copies, id);
                assertNothingIsLost(
                        said, parts(format, items), copies.context(id).system());
                replay(copies, format, items);
            }
        }
    }

    /** Takes the converted items through their compactions. Each context also proves those that it grew from. */
    private static void replay(Copies copies, Format format, List<RawJson> items) {
        String id = "replayed " + format;
        for (int from = 0; from < items.size(); from += 9) {
            List<RawJson> some = items.subList(from, Math.min(items.size(), from + 9));
            copies.send(
                    id,
                    Json.bytes(Map.of("format", format, "items", some, "policy", Map.of("context_window", 40_000))));
            assertGood(copies.context(id));
            copies.summarize(id);
        }
    }

    private static void assertGood(Context context) {
        assertThat(context.tokens() <= context.limit()
                        || context.problem().code().equals("context_required_too_large"))
                .isTrue();
    }

    private static void assertNothingIsLost(List<Part> before, List<Part> after, RawJson system) {
        assertThat(only(Part.ToolCall.class, after).stream()
                        .filter(call -> call.id().matches("[\\w-]{1,40}")))
                .hasSize((int) only(Part.ToolCall.class, before).stream()
                        .filter(call -> !call.id().isEmpty())
                        .count());
        List<Part.ToolResult> results = only(Part.ToolResult.class, after);
        List<Part.ToolResult> expected = only(Part.ToolResult.class, before);
        assertThat(results).hasSameSizeAs(expected);
        for (int i = 0; i < results.size(); i++) {
            for (String line : expected.get(i).text().lines().toList()) {
                assertThat(results.get(i).text().contains(line.strip()))
                        .as("result %d keeps its lines", i)
                        .isTrue();
            }
        }
        JsonNode prompt = system == null ? Json.object() : system.tree();
        String text = prompt.asText()
                + only(Part.Text.class, after).stream().map(Part::text).collect(Collectors.joining());
        assertThat(only(Part.Text.class, before))
                .filteredOn(part -> !text.contains(part.text().strip()))
                .isEmpty();
    }

    private static List<RawJson> branchOf(Copies copies, String id) {
        return copies.memory.read(id, reader -> Copies.originals(reader, id, false)).stream()
                .map(original -> original.item())
                .toList();
    }

    private static List<Part> parts(Format format, List<RawJson> items) {
        return items.stream()
                .flatMap(item -> format.parts(item.tree()).stream())
                .toList();
    }

    private static <T> List<T> only(Class<T> type, List<Part> parts) {
        return parts.stream().filter(type::isInstance).map(type::cast).toList();
    }
}

package io.compactor.logs.compare;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.logs.LogFile;
import io.compactor.logs.Recording;
import io.compactor.logs.Step;
import io.compactor.logs.play.TextTable;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.session.SessionSettings;
import io.compactor.summary.LocalSummarizer;
import io.compactor.transcript.Json;
import io.compactor.transcript.Part;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What each method keeps of names, and of planted rules and working state, at every model call past the trigger. */
public final class Retention {
    private static final String PI = "pi";

    private final String script;
    private final SessionSettings settings;
    private final Map<String, JsonNode> policies = new LinkedHashMap<>();
    private final Map<String, List<Score.Recall>> rows = new LinkedHashMap<>();
    private final IdentityHashMap<Window.Piece, String> texts = new IdentityHashMap<>();

    /** One model call: how long the history is, and what the context should hold. */
    private record Call(int pieces, boolean counts, Set<String> names, List<String> rules, List<String> state) {}

    private Retention(String script, int window) {
        this.script = script;
        settings = new SessionSettings(
                Policy.DEFAULT.with(Json.object().put("context_window", window)), Limits.DEFAULT, Map.of());
        policies.put(
                "digest alone",
                Json.object()
                        .put("summarizer", Policy.LOCAL)
                        .put("reference_tokens", 0)
                        .put("working_state_tokens", 0));
        policies.put("digest", Json.object().put("summarizer", Policy.LOCAL));
        policies.put("drop", Json.object().put("summarizer", Policy.DROP));
        Stream.concat(Stream.of(Comparison.SLIDING_WINDOW, PI), policies.keySet().stream())
                .forEach(name -> rows.put(name, List.of(Score.Recall.NONE, Score.Recall.NONE, Score.Recall.NONE)));
    }

    /** The arguments are pi's script, the file of wordings, the window and the logs. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Retention retention = new Retention(arguments[0], Integer.parseInt(arguments[2]));
        List<String> rules = Files.readAllLines(Path.of(arguments[1])).stream()
                .filter(line -> line.startsWith("+ "))
                .map(line -> line.substring(2))
                .toList();
        Iterator<String> wordings =
                Stream.iterate(0, i -> (i + 1) % rules.size()).map(rules::get).iterator();
        for (String file : List.of(arguments).subList(3, arguments.length)) {
            for (Recording recording : LogFile.read(Path.of(file)).recordings()) {
                if (recording.steps().stream().anyMatch(step -> step.is("rewind") || step.is("delete"))) {
                    System.err.println(file + " is left out: it has branches");
                } else {
                    retention.play(Planted.in(recording, wordings));
                }
            }
        }
        TextTable table = new TextTable("Method", "Names", "Rules", "Plan and answers");
        retention.rows.forEach(
                (name, row) -> table.add(name, percent(row.get(0)), percent(row.get(1)), percent(row.get(2))));
        System.out.print(table.render());
    }

    private void play(Planted planted) throws IOException, InterruptedException {
        Recording recording = planted.recording();
        PolicyRun whole = run(recording, Json.object().put("auto_compact", false));
        Map<String, PolicyRun> runs = new LinkedHashMap<>();
        policies.forEach((name, policy) -> runs.put(name, run(recording, policy)));
        LookAhead ahead = new LookAhead(recording);
        Window.Meter meter = new Window.Meter();
        List<Call> calls = new ArrayList<>();
        Window history = new Window(recording.format(), List.of());
        for (int i = 0; i < recording.steps().size(); i++) {
            if (ahead.responds(i) && whole.context().isPresent()) {
                history = meter.measure(whole.context().get());
                boolean counts = history.tokens() >= settings.defaults().triggerTokens();
                Call call = new Call(
                        history.pieces().size(),
                        counts,
                        ahead.needed(i, history),
                        planted.rules().get(i),
                        planted.state().get(i));
                calls.add(call);
                score(
                        Comparison.SLIDING_WINDOW,
                        history.truncated(settings.defaults().limit()),
                        call);
                runs.forEach(
                        (name, run) -> score(name, meter.measure(run.context().orElseThrow()), call));
            }
            Step step = recording.steps().get(i);
            whole.play(step);
            runs.values().forEach(run -> run.play(step));
        }
        if (calls.stream().anyMatch(Call::counts)) {
            Set<Integer> lengths = calls.stream().map(Call::pieces).collect(Collectors.toSet());
            PiCuts pi = PiCuts.of(script, settings.defaults().contextWindow(), history, lengths);
            calls.forEach(call -> score(PI, pi.at(call.pieces()), call));
        }
        texts.clear();
    }

    private PolicyRun run(Recording recording, JsonNode policy) {
        return new PolicyRun(recording.sessionId(), settings, policy, new LocalSummarizer());
    }

    private void score(String method, Window window, Call call) {
        if (call.counts()) {
            Predicate<String> says = text -> window.pieces().stream()
                    .anyMatch(piece -> textOf(window, piece).contains(text));
            rows.computeIfPresent(
                    method,
                    (same, row) -> List.of(
                            row.get(0).plus(held(call.names(), window::holds)),
                            row.get(1).plus(held(call.rules(), says)),
                            row.get(2).plus(held(call.state(), says))));
        }
    }

    private String textOf(Window window, Window.Piece piece) {
        return piece.instructs()
                ? ""
                : texts.computeIfAbsent(
                        piece,
                        same -> window.format().parts(piece.json().tree()).stream()
                                .map(part -> part instanceof Part.ToolCall call ? call.arguments() : part.text())
                                .collect(Collectors.joining("\n")));
    }

    private static Score.Recall held(Collection<String> needed, Predicate<String> holds) {
        return new Score.Recall(needed.stream().filter(holds).count(), needed.size());
    }

    private static String percent(Score.Recall recall) {
        return recall.needed() == 0
                ? "-"
                : String.format(Locale.ROOT, "%.1f%%", 100.0 * recall.kept() / recall.needed());
    }
}

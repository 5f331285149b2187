package io.compactor.logs.trial;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.logs.Step;
import io.compactor.logs.play.LocalPlayer;
import io.compactor.logs.play.TextTable;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Policy;
import io.compactor.records.Source;
import io.compactor.session.SessionQuery;
import io.compactor.session.SessionSettings;
import io.compactor.summary.Summarizer;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.Usage;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Plays one {@link Script} under each method, in memory, and reports what the last context holds. Runs once. */
@Internal
public final class Trial {
    public static final int MOST_COMPACTIONS = Plant.ALL.size() / Plant.Kind.values().length;

    private static final int HITS = 5;

    private final SessionSettings settings;
    private final Summarizer summarizer;
    private final Consumer<String> progress;
    private final Script script;
    private final TextTable table = new TextTable("Method", "Facts", "Rules", "Names");
    private Usage usage = Usage.NONE;
    private int calls;
    private int summaries;

    /** {@code progress} hears a line for each compaction by the model. */
    public Trial(SessionSettings settings, Summarizer summarizer, int compactions, Consumer<String> progress) {
        this.settings = settings;
        this.summarizer = summarizer;
        this.progress = progress;
        Policy policy = settings.defaults();
        this.script = new Script(compactions, policy.triggerTokens() - policy.targetTokens());
    }

    /** Throws {@link io.compactor.logs.LogException} if the model cannot be reached. */
    public String report() {
        String model = settings.defaults().summarizer();
        boolean hasModel = settings.summarizers().containsKey(model);
        row("sliding window", slidingWindow());
        if (hasModel) {
            Context context = play(model, this::counted).context().orElseThrow();
            row("summary", String.valueOf(context.items()));
            row(
                    "summary's own text",
                    Objects.requireNonNull(context.checkpoint()).summary());
        }
        row(
                "digest",
                String.valueOf(
                        play(Policy.LOCAL, summarizer).context().orElseThrow().items()));
        LocalPlayer dropped = play(Policy.DROP, summarizer);
        row("drop", String.valueOf(dropped.context().orElseThrow().items()));
        row(
                "search, in five hits",
                planted ->
                        dropped
                                .read(SessionQuery.search(planted.plant().question(), HITS, null, false))
                                .orElseThrow()
                                .data()
                                .stream()
                                .anyMatch(hit -> hit.seq() == planted.seq()));
        String size =
                "%s items, a window of %s tokens, compactions: %d. Each cell counts plants whose key word survived."
                        .formatted(
                                TextTable.number(script.items().size()),
                                TextTable.number(settings.defaults().contextWindow()),
                                script.ends().size());
        return size + "\n\n" + table.render() + "\n"
                + (hasModel ? bill() : "No model is configured: see --base-url.\n");
    }

    private String bill() {
        return "The model's summary was used in %d of %d compactions, and a digest in the others.\n"
                        .formatted(summaries, script.ends().size())
                + "Calls: %d. Input tokens: %s, of which %s cached. Output tokens: %s.\n"
                        .formatted(
                                calls,
                                TextTable.number(usage.inputTokens()),
                                TextTable.number(usage.cacheReadTokens()),
                                TextTable.number(usage.outputTokens()));
    }

    private void row(String method, String text) {
        row(method, planted -> planted.plant().isIn(text));
    }

    private void row(String method, Predicate<Script.Planted> survived) {
        List<String> cells = new ArrayList<>(List.of(method));
        for (Plant.Kind kind : Plant.Kind.values()) {
            long count = script.planted().stream()
                    .filter(planted -> planted.plant().kind() == kind)
                    .filter(survived)
                    .count();
            cells.add(count + "/" + script.ends().size());
        }
        table.add(cells.toArray(String[]::new));
    }

    private String slidingWindow() {
        List<ObjectNode> items = script.items();
        int first = items.size();
        for (long room = settings.defaults().limit(); first > 0; first--) {
            room -= Format.chat().read(items.get(first - 1)).facts().tokens();
            if (room < 0) {
                break;
            }
        }
        return items.subList(first, items.size()).toString();
    }

    /** Every method compacts at the same items, since none compacts by itself. */
    private LocalPlayer play(String method, Summarizer writer) {
        Policy policy =
                settings.defaults().with(Json.object().put("summarizer", method).put("auto_compact", false));
        LocalPlayer player = new LocalPlayer(
                        "trial", new SessionSettings(policy, settings.limits(), settings.summarizers()), writer)
                .acceptingDigests();
        int played = 0;
        for (int end : script.ends()) {
            for (; played < end; played++) {
                submit(
                        player,
                        Json.object()
                                .set("items", Json.array().add(script.items().get(played))));
            }
            submit(player, Json.object().put("type", "compact"));
            if (settings.summarizers().containsKey(method)) {
                note(player.context().orElseThrow(), script.ends().indexOf(end) + 1);
            }
        }
        return player;
    }

    private static void submit(LocalPlayer player, ObjectNode event) {
        player.submit(new Step(0, 0, event, 0, 0), Json.bytes(event));
    }

    private void note(Context context, int number) {
        Context.Problem problem = context.problem();
        boolean byModel = context.checkpoint() != null && context.checkpoint().source() == Source.MODEL;
        summaries += byModel ? 1 : 0;
        progress.accept("compaction %d of %d: %s"
                .formatted(
                        number,
                        script.ends().size(),
                        byModel ? "a summary" : "a digest" + (problem == null ? "" : " (" + problem.message() + ")")));
    }

    private CompletableFuture<CompactionResult> counted(CompactionRequest request) {
        return summarizer.summarize(request).thenApply(result -> {
            calls++;
            usage = usage.plus(Objects.requireNonNullElse(result.usage(), Usage.NONE));
            return result;
        });
    }
}

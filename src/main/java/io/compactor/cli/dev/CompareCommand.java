package io.compactor.cli.dev;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.compactor.cli.CommandFailure;
import io.compactor.cli.Configuration;
import io.compactor.cli.dev.LogOptions.Log;
import io.compactor.logs.LogException;
import io.compactor.logs.compare.Comparison;
import io.compactor.logs.compare.ComparisonReport;
import io.compactor.logs.compare.Prices;
import io.compactor.logs.compare.Score;
import io.compactor.records.Durations;
import io.compactor.records.Refusal;
import io.compactor.records.cost.Rates;
import io.compactor.session.SessionSettings;
import io.compactor.transcript.Json;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Scores policies on a user's own logs, in memory. */
@Command(
        name = "compare",
        header = "Compare what policies cost and keep on agent logs, with no broker.",
        description = "Every policy plays every log, in memory.",
        footer = {"%nExample:", "  compactor compare logs/*.jsonl --context-window 64000"})
@SuppressWarnings("NullAway.Init")
public final class CompareCommand implements Callable<Integer> {
    private static final int LOGS_AT_ONCE = 4;
    private static final String PRICES = "FRESH,CACHED,OUTPUT";

    @Parameters(paramLabel = "FILE", arity = "1..*", description = "Agent logs of any kind that `replay` reads.")
    private List<Path> files;

    @Mixin
    private LogOptions options;

    @Option(
            names = "--policy",
            paramLabel = "NAME=FIELDS",
            description = "A row of your own: changes to the configured policy in YAML or JSON,"
                    + " as in 'early={trigger_percent: 50}'. May be repeated.")
    private List<String> ownPolicies = new ArrayList<>();

    @Option(
            names = "--prices",
            paramLabel = PRICES,
            description = "The agent's model's prices for a million tokens. Default: the policy's, or 3,0.3,15.")
    private @Nullable String prices;

    @Option(
            names = "--summarizer-prices",
            paramLabel = PRICES,
            description = "The same for the summarizer's model. Default: the policy's, or --prices.")
    private @Nullable String summarizerPrices;

    @Option(
            names = "--cache-lifetime",
            paramLabel = "DURATION",
            description = "The pause after which the prompt cache has expired, such as 5m. It adds a row for"
                    + " compact_when_idle. Default: it never expires.")
    private @Nullable String cacheLifetime;

    @Spec
    private CommandSpec spec;

    private record Outcome(Map<String, Score> scores, List<String> errors) {}

    @Override
    public Integer call() {
        PrintWriter err = spec.commandLine().getErr();
        Configuration configuration = options.load();
        SessionSettings settings = priced(configuration.sessions());
        Prices agent = prices(settings.defaults().spending().prices());
        Prices summarizer = prices(settings.defaults().spending().summarizerPrices());
        Comparison comparison =
                new Comparison(settings, policies(settings), LogOptions.summarizers(configuration), cacheLifetime());
        LogOptions.Logs logs = options.read(files, err);
        if (logs.all().isEmpty()) {
            return ExitCode.SOFTWARE;
        }
        boolean good = logs.complete();
        Map<String, Score> totals = new LinkedHashMap<>();
        for (Outcome outcome :
                Progress.over(logs, "Comparing", LOGS_AT_ONCE, err, (log, step) -> score(comparison, log, step))) {
            outcome.scores().forEach((name, score) -> totals.merge(name, score, Score::plus));
            outcome.errors().forEach(error -> LogOptions.report(err, error));
            good &= outcome.errors().isEmpty();
        }
        if (!totals.isEmpty()) {
            spec.commandLine().getOut().print(ComparisonReport.of(totals, agent, summarizer));
            spec.commandLine().getOut().flush();
        }
        return good ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    /** A log that fails under one policy counts for none, so that the rows stay comparable. */
    private static Outcome score(Comparison comparison, Log log, Runnable progress) {
        try {
            return new Outcome(comparison.score(log.recording(), progress), List.of());
        } catch (LogException e) {
            return new Outcome(Map.of(), List.of(log.name() + ": " + e.getMessage()));
        }
    }

    private Map<String, JsonNode> policies(SessionSettings settings) {
        Map<String, JsonNode> policies = Comparison.builtInPolicies(settings);
        policies.putAll(Comparison.pricedPolicies(cacheLifetime()));
        for (String given : ownPolicies) {
            String[] parts = given.split("=", 2);
            String name = parts[0].strip();
            if (parts.length < 2 || name.isEmpty()) {
                throw CommandFailure.badSetting("--policy takes NAME=FIELDS, as in 'early={trigger_percent: 50}'");
            }
            String flag = "--policy " + Refusal.quoted(name);
            boolean baseline = name.equals(Comparison.NO_COMPACTION) || name.equals(Comparison.SLIDING_WINDOW);
            if (baseline || policies.containsKey(name)) {
                throw CommandFailure.badSetting(flag + ": another row has that name");
            }
            try {
                JsonNode fields = new YAMLMapper().readTree(parts[1]);
                settings.checkSummarizer(settings.defaults().with(fields));
                policies.put(name, fields);
            } catch (JsonProcessingException e) {
                throw CommandFailure.badSetting(flag + ": its fields are not YAML or JSON");
            } catch (Refusal refusal) {
                throw CommandFailure.badSetting(flag + ": " + refusal.reason());
            }
        }
        return policies;
    }

    private @Nullable Duration cacheLifetime() {
        return cacheLifetime == null
                ? null
                : Durations.parse(cacheLifetime)
                        .filter(duration -> duration.toMillis() > 0)
                        .orElseThrow(() -> CommandFailure.badSetting("--cache-lifetime takes a duration, such as 5m"));
    }

    /** The trigger by cost goes by the prices that the table is in. */
    private SessionSettings priced(SessionSettings settings) {
        ObjectNode changes = Json.object();
        if (prices != null) {
            changes.set("prices", rates("--prices", prices).json());
        }
        if (summarizerPrices != null) {
            changes.set(
                    "summarizer_prices",
                    rates("--summarizer-prices", summarizerPrices).json());
        }
        return new SessionSettings(settings.defaults().with(changes), settings.limits(), settings.summarizers());
    }

    private static Prices prices(Rates rates) {
        return new Prices(rates.fresh(), rates.cached(), rates.output());
    }

    private static Rates rates(String flag, String given) {
        String[] parts = given.strip().split("\\s*,\\s*", -1);
        if (parts.length != 3 || !Arrays.stream(parts).allMatch(part -> part.matches("\\d{0,9}\\.?\\d{1,9}"))) {
            throw CommandFailure.badSetting(flag + " takes three numbers, " + PRICES + ", as in 3,0.3,15");
        }
        return new Rates(Double.parseDouble(parts[0]), Double.parseDouble(parts[1]), Double.parseDouble(parts[2]));
    }
}

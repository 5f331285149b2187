package io.compactor.cli.dev;

import io.compactor.Internal;
import io.compactor.cli.CommandFailure;
import io.compactor.cli.ConfigOption;
import io.compactor.cli.Configuration;
import io.compactor.logs.LogException;
import io.compactor.logs.trial.Trial;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Runs a {@link Trial} of the model that the flags or the settings name. */
@Internal
@Command(
        name = "trial",
        header = "Try a model as the summarizer, and report what survives.",
        description = {
            "Plants facts, rules and names in a made-up conversation, compacts it under each method, and looks for a key"
                    + " word of each in the last context. It does not test whether a model would act on them.",
            "Each compaction sends the model about half of the window. The flags set the `default` summarizer, with `stream`."
        },
        footer = {"%nExample:", "  compactor trial --base-url http://127.0.0.1:8000/v1 --model my-model"})
@SuppressWarnings("NullAway.Init")
public final class TrialCommand implements Callable<Integer> {
    private static final int SMALLEST_WINDOW = 1_000;
    private static final int LARGEST_WINDOW = 1_000_000;

    @Option(names = "--base-url", paramLabel = "URL", description = "The model's server, up to and including /v1.")
    private @Nullable String baseUrl;

    @Option(names = "--model", paramLabel = "NAME", description = "The model's name there.")
    private @Nullable String model;

    @Option(names = "--api", paramLabel = "API", description = "`chat`, `responses` or `anthropic`. Default: chat.")
    private @Nullable String api;

    @Option(names = "--api-key-env", paramLabel = "NAME", description = "The variable that holds the key.")
    private @Nullable String apiKeyEnv;

    @Option(
            names = "--context-window",
            paramLabel = "N",
            description = "The conversation's window, in tokens. Default: ${DEFAULT-VALUE}.")
    private int contextWindow = 16_000;

    @Option(names = "--compactions", paramLabel = "N", description = "Default, and at most: ${DEFAULT-VALUE}.")
    private int compactions = Trial.MOST_COMPACTIONS;

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Spec
    private CommandSpec spec;

    @Override
    public Integer call() {
        requireBetween("--compactions", compactions, 1, Trial.MOST_COMPACTIONS);
        requireBetween("--context-window", contextWindow, SMALLEST_WINDOW, LARGEST_WINDOW);
        Configuration configuration = config.flag("policy.context_window", contextWindow)
                .flag("policy.summarizer", baseUrl == null ? null : "default")
                .flag("summarizers.default.base_url", baseUrl)
                .flag("summarizers.default.stream", baseUrl == null ? null : true)
                .flag("summarizers.default.model", model)
                .flag("summarizers.default.api", api)
                .flag("summarizers.default.api_key_env", apiKeyEnv)
                .load();
        PrintWriter err = spec.commandLine().getErr();
        Trial trial = new Trial(
                configuration.sessions(),
                LogOptions.summarizers(configuration),
                compactions,
                line -> LogOptions.report(err, line));
        try {
            spec.commandLine().getOut().print(trial.report());
        } catch (LogException e) {
            throw new CommandFailure(String.valueOf(e.getMessage()), e);
        }
        spec.commandLine().getOut().flush();
        return ExitCode.OK;
    }

    private static void requireBetween(String flag, int value, int least, int most) {
        if (value < least || value > most) {
            throw CommandFailure.badSetting("%s must be from %d to %d".formatted(flag, least, most));
        }
    }
}

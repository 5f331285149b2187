package io.compactor.cli;

import io.compactor.topology.Topic;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
        name = "windows",
        header = "Show or follow the contexts that the service publishes.",
        description = "Reads compacted-windows from Kafka, and prints a line for each window and each deletion.",
        footer = {
            "%nExamples:",
            "  compactor windows --follow --since 0s",
            "  compactor windows acme/ --json --config compactor.yaml | jq .tokens"
        })
@SuppressWarnings("NullAway.Init")
final class WindowsCommand implements Runnable {
    @Mixin
    private TopicOptions options;

    @Spec
    private CommandSpec spec;

    @Override
    public void run() {
        if (options.print(Topic.WINDOWS, spec.commandLine().getOut(), window -> new ContextFigures(window).line())
                == 0) {
            spec.commandLine().getErr().println("No windows.");
        }
    }
}

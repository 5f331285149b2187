package io.compactor.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.topology.Topic;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
        name = "rejections",
        header = "Show or follow the events that the service refused.",
        description = "Reads rejected-events from Kafka: the session, the code, the reason and where the event is.",
        footer = {
            "%nExamples:",
            "  compactor rejections --since 1h",
            "  compactor rejections --json | jq -r '.original | @base64d'"
        })
@SuppressWarnings("NullAway.Init")
final class RejectionsCommand implements Runnable {
    @Mixin
    private TopicOptions options;

    @Spec
    private CommandSpec spec;

    @Override
    public void run() {
        if (options.print(Topic.REJECTED, spec.commandLine().getOut(), RejectionsCommand::describe) == 0) {
            spec.commandLine().getErr().println("No rejected events.");
        }
    }

    private static String describe(JsonNode rejection) {
        JsonNode source = rejection.path("source");
        return Terminal.line("%s  %s: %s  (%s%s, partition %d, offset %d)"
                .formatted(
                        rejection.path("session_id").asText("(no session)"),
                        rejection.path("code").asText(),
                        rejection.path("reason").asText(),
                        rejection.hasNonNull("event_id")
                                ? "event " + rejection.path("event_id").asText() + ", "
                                : "",
                        source.path("topic").asText(),
                        source.path("partition").asInt(),
                        source.path("offset").asLong()));
    }
}

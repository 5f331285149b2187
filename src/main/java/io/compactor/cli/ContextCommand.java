package io.compactor.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.logs.play.TextTable;
import io.compactor.records.Urls;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "context",
        header = "Show a session's context, as its model gets it.",
        description = "Each item is headed by its seq, its role and its size.",
        footer = {
            "%nExamples:",
            "  compactor context s-42 | less",
            "  compactor context s-42 --json | jq .items",
        })
@SuppressWarnings("NullAway.Init")
final class ContextCommand implements Runnable {
    @Parameters(paramLabel = "SESSION", description = "The session's id.")
    private String session;

    @Option(names = "--json", description = "Print the context document, with the provider's own items.")
    private boolean json;

    @Mixin
    private ApiOptions api;

    @Spec
    private CommandSpec spec;

    @Override
    public void run() {
        if (session.isEmpty()) {
            throw CommandFailure.badSetting("the session's id is empty");
        }
        PrintWriter out = spec.commandLine().getOut();
        ApiClient client = api.client();
        String path = Urls.ofSession(session);
        if (json) {
            out.println(Terminal.json(client.get(path + "/context").toString()));
        } else {
            out.println(new ContextFigures(client.get(path).tree()).line());
            client.eachRow(
                    after -> path + "/passages" + Urls.query("limit", 1000, "after", after), "position", passage -> {
                        print(passage, out);
                        return !out.checkError();
                    });
        }
        out.flush();
    }

    private static void print(JsonNode passage, PrintWriter out) {
        out.println();
        out.println((passage.hasNonNull("seq") ? "#" + passage.path("seq").asLong() + " " : "")
                + Terminal.line(passage.path("role").asText())
                + ", " + TextTable.number(passage.path("tokens").asLong()) + " tokens"
                + (passage.path("pinned").asBoolean() ? ", pinned" : "")
                + (passage.path("shortened").asBoolean() ? ", shortened" : ""));
        for (JsonNode part : passage.path("parts")) {
            String type = part.path("type").asText();
            if (!type.equals("text")) {
                out.println("  " + Terminal.line((type + " " + part.path("name").asText()).strip()) + ":");
            }
            out.print(Terminal.block(part.path("text").asText()));
        }
    }
}

package io.compactor.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.client.HttpSessions;
import io.compactor.logs.play.TextTable;
import io.compactor.records.Context;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "sessions",
        header = "List the sessions of a running service.",
        description = "Shows how full each context is, and its status.",
        footer = {
            "%nExamples:",
            "  compactor sessions",
            "  compactor sessions acme/ --status degraded --url https://compactor.internal",
            "  compactor sessions --json | jq -r .session_id"
        })
@SuppressWarnings("NullAway.Init")
final class SessionsCommand implements Runnable {
    @Parameters(arity = "0..1", paramLabel = "PREFIX", description = "Only ids that start with this.")
    private String prefix = "";

    @Option(
            names = "--status",
            paramLabel = "STATUS",
            split = ",",
            description = "Only these of ok, degraded and over_limit.")
    private Set<Context.Status> statuses = new HashSet<>();

    @Option(names = "--json", description = "Print each session as a line of JSON.")
    private boolean json;

    @Mixin
    private ApiOptions api;

    @Spec
    private CommandSpec spec;

    @Override
    public void run() {
        PrintWriter out = spec.commandLine().getOut();
        List<String[]> rows = new ArrayList<>();
        api.client().eachRow(after -> HttpSessions.listTarget(prefix, after, 1000, statuses), "session_id", session -> {
            if (json) {
                out.println(Terminal.json(session.toString()));
            } else {
                rows.add(cells(session));
            }
            return !out.checkError();
        });
        if (!rows.isEmpty()) {
            TextTable table =
                    new TextTable("Session", "Items", "Tokens", "Limit", "Full", "Generation", "Status", "Updated");
            rows.forEach(table::add);
            out.print(table.render());
        } else if (!json) {
            spec.commandLine().getErr().println("No sessions.");
        }
        out.flush();
    }

    private static String[] cells(JsonNode session) {
        ContextFigures figures = new ContextFigures(session);
        return new String[] {
            figures.text("session_id"),
            figures.number("last_seq"),
            figures.number("tokens"),
            figures.number("limit"),
            figures.fullness(),
            figures.number("generation"),
            figures.status(),
            figures.text("updated_at").replaceFirst("\\.\\d+", "")
        };
    }
}

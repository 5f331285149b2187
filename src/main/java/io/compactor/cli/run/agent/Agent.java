package io.compactor.cli.run.agent;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An agent as its user has set it up. Settings that cannot be read are a {@code CommandFailure}. */
public interface Agent {
    /** The name of the MCP server that has the recall tools. */
    String RECALL = "compactor";

    /** The variable with that server's URL, for a program that connects by itself. */
    String RECALL_URL = "COMPACTOR_MCP_URL";

    /** The providers that it would call. */
    List<Endpoint> endpoints();

    /**
     * How to start it so that it calls the proxy instead.
     *
     * @param proxied gives the URL that stands for an endpoint's base URL
     * @param files a directory of ours, for what an agent takes only as a file
     * @param recall the URL of an MCP server to add as {@link #RECALL}, or null
     */
    Launch redirect(Function<Endpoint, String> proxied, Path files, @Nullable String recall);

    /** Knows an agent by its program's name. */
    static Agent of(Invocation invocation) {
        String program = invocation.command().get(0);
        return switch (program.substring(program.lastIndexOf('/') + 1)) {
            case "claude" -> new ClaudeCode(invocation);
            case "codex" -> new Codex(invocation);
            case "opencode" -> new Opencode(invocation);
            case "pi" -> new Pi(invocation);
            default -> new AnyCommand(invocation);
        };
    }
}

package io.compactor.cli.run.agent;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A program that takes its base URL from the variables of the providers' own libraries. */
final class AnyCommand implements Agent {
    private final Endpoint anthropic;
    private final Endpoint openAi;

    AnyCommand(Invocation invocation) {
        List<Endpoint> standard = Endpoint.standard(invocation);
        anthropic = standard.get(0);
        // Many servers have only Chat Completions, and some of OpenAI's models have only Responses.
        openAi = standard.get(standard.get(1).baseUrl().equals(Endpoint.OPENAI) ? 2 : 1);
    }

    @Override
    public List<Endpoint> endpoints() {
        return List.of(anthropic, openAi);
    }

    @Override
    public Launch redirect(Function<Endpoint, String> proxied, Path files, @Nullable String recall) {
        return new Launch(Map.of(
                        Endpoint.ANTHROPIC_URL,
                        Endpoint.withoutVersion(proxied.apply(anthropic)),
                        Endpoint.OPENAI_URL,
                        proxied.apply(openAi)))
                .with(RECALL_URL, recall);
    }
}

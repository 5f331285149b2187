package io.compactor.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import io.compactor.testing.TestService;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Schemathesis draws requests from openapi.yaml, and holds a real service's answers against it. For a longer run, set
 * {@code schemathesis.seed}, {@code schemathesis.examples} and {@code schemathesis.phases}.
 */
class OpenApiIT {
    private static final Path SETTINGS =
            Path.of("src/test/resources/schemathesis").toAbsolutePath();
    private static final String TOKEN = "token-for-the-tests";
    private static final String CONFIG = """
            http: {tokens: [{token_env: TOKEN}]}
            gateway: {base_url: "%1$s"}
            upstreams: {model: {base_url: "%1$s"}}""";

    @Test
    void everyAnswerIsAsPublished(@TempDir Path directory) {
        Path schemathesis = Needs.program("schemathesis");
        try (StandInModel model = new StandInModel();
                TestService service = TestService.start(CONFIG.formatted(model.url()), Map.of("TOKEN", TOKEN))) {
            model.script(
                    call -> isJson(call) ? StandInReply.good() : StandInReply.error(400, "invalid_json", "No JSON."));
            new Client(service.url())
                    .as(TOKEN)
                    .post(Client.path("talk") + "/events?wait=settled", Client.longTalk())
                    .ok();

            Program.Result result = Program.run(
                    directory,
                    Map.of(
                            "HOME",
                            directory.toString(),
                            "LANG",
                            "C.UTF-8",
                            "PYTHONDONTWRITEBYTECODE",
                            "1",
                            "SCHEMATHESIS_HOOKS",
                            SETTINGS.resolve("hooks.py").toString()),
                    List.of(
                            schemathesis,
                            "--config-file=" + SETTINGS.resolve("schemathesis.toml"),
                            "run",
                            Path.of("schemas/openapi.yaml").toAbsolutePath(),
                            "--url=" + service.url(),
                            "--header=Authorization: Bearer " + TOKEN,
                            "--header=Compactor-Token: " + TOKEN,
                            "--seed=" + Integer.getInteger("schemathesis.seed", 1),
                            "--max-examples=" + Integer.getInteger("schemathesis.examples", 5),
                            "--phases=" + System.getProperty("schemathesis.phases", "examples,fuzzing")));

            assertThat(result.success()).containsPattern("\\d{3,} generated");
        }
    }

    private static boolean isJson(StandInModel.Call call) {
        try {
            return call.body().isObject();
        } catch (RuntimeException broken) {
            return false;
        }
    }
}

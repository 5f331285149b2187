package io.compactor.cli.run.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.provider.Api;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AgentTest {
    @TempDir
    private Path home;

    @Test
    void anyCommandGetsBothVariablesEachInItsLibrarysForm() {
        Agent agent = agent(Map.of("ANTHROPIC_BASE_URL", "http://a.test/x/"), "python", "agent.py");

        assertThat(agent.endpoints())
                .containsExactly(
                        new Endpoint("http://a.test/x/v1", Api.ANTHROPIC, "ANTHROPIC_API_KEY"),
                        new Endpoint("https://api.openai.com/v1", Api.RESPONSES, "OPENAI_API_KEY"));
        assertThat(launch(agent).variables())
                .isEqualTo(Map.of("ANTHROPIC_BASE_URL", "http://proxy", "OPENAI_BASE_URL", "http://proxy/v1"));
    }

    @Test
    void claudeCodesSettingsWinOverTheEnvironmentAndTheirProviderGetsNoKeyOfOurs() throws IOException {
        write(".claude/settings.json", "{'env': {'ANTHROPIC_BASE_URL': 'http://user.test'}}");
        write(
                "project/.claude/settings.local.json",
                "{'env': {'ANTHROPIC_BASE_URL': 'http://local.test', 'ANTHROPIC_AUTH_TOKEN': 'secret'}}");

        Agent agent = agent(
                Map.of("ANTHROPIC_BASE_URL", "http://env.test"),
                "/bin/claude",
                "-p",
                "--settings",
                "{\"model\":\"m\"}");

        assertThat(agent.endpoints()).containsExactly(new Endpoint("http://local.test/v1", Api.ANTHROPIC, null));
        assertThat(launch(agent).inserted())
                .containsExactly("--settings", "{\"model\":\"m\",\"env\":{\"ANTHROPIC_BASE_URL\":\"http://proxy\"}}");
        assertThat(launch(agent).removed()).containsExactlyInAnyOrder(2, 3);
        assertThatThrownBy(() -> agent(Map.of(), "claude", "--settings=more.json"))
                .hasMessageContaining("set it in the environment");
    }

    @Test
    void codexLaysAProfileAndFlagsOverItsFile() throws IOException {
        write(
                ".codex/config.toml",
                "model_provider = 'a'\n[model_providers.a]\nbase_url = 'http://a.test'\n"
                        + "[model_providers.b]\nbase_url = 'http://b.test'\nenv_key = 'B_KEY'");
        write(".codex/work.config.toml", "model_provider = 'b'");

        assertThat(agent(Map.of(), "codex").endpoints())
                .containsExactly(new Endpoint("http://a.test", Api.RESPONSES, null));
        Agent agent = agent(Map.of(), "codex", "exec", "-pwork", "-c", "model_providers.b.base_url=http://c.test");
        assertThat(agent.endpoints()).containsExactly(new Endpoint("http://c.test", Api.RESPONSES, "B_KEY"));
        assertThat(launch(agent).inserted())
                .containsSubsequence(
                        "model_providers.b.base_url=http://c.test", "model_providers.b.base_url=\"http://proxy/v1\"");
        assertThat(launch(agent).removed()).containsExactlyInAnyOrder(3, 4);
    }

    @Test
    void codexsOwnProviderDependsOnItsLoginAndNotOnTheVariable() throws IOException {
        Map<String, String> variables = Map.of("OPENAI_BASE_URL", "http://ignored.test");
        assertThat(agent(variables, "codex").endpoints())
                .containsExactly(new Endpoint("https://api.openai.com/v1", Api.RESPONSES, "OPENAI_API_KEY"));

        write(".codex/auth.json", "{'auth_mode': 'chatgpt'}");
        Agent agent = agent(variables, "codex");
        assertThat(agent.endpoints())
                .containsExactly(new Endpoint("https://chatgpt.com/backend-api/codex", Api.RESPONSES, null));
        assertThat(launch(agent).inserted()).contains("openai_base_url=\"http://proxy/v1\"");
    }

    @Test
    void opencodeRedirectsOnlyTheProvidersThatAreInUse() throws IOException {
        write(
                ".cache/opencode/models.json",
                "{'idle': {'api': 'http://idle.test', 'env': ['IDLE_KEY']}, 'known': {'api': 'http://known.test'},"
                        + " 'google': {'npm': '@ai-sdk/google'}}");
        write(".local/share/opencode/auth.json", "{'known': {}, 'google': {}}");
        write(".config/opencode/opencode.json", "{'provider': {'own': {'options': {'baseURL': 'http://old.test'}}}}");
        write(
                "project/opencode.jsonc",
                "{/* Ours. */ 'provider': {'own': {'options': {'baseURL': '{env:URL}/v1', 'apiKey': '{env:KEY}',}}}}");

        Agent agent = agent(
                Map.of(
                        "URL",
                        "http://own.test",
                        "ANTHROPIC_API_KEY",
                        "k",
                        "OPENCODE_CONFIG_CONTENT",
                        "{\"model\":\"m\"}"),
                "opencode");

        assertThat(agent.endpoints())
                .containsExactly(
                        new Endpoint("https://api.anthropic.com/v1", Api.ANTHROPIC, "ANTHROPIC_API_KEY"),
                        new Endpoint("http://known.test", Api.CHAT, null),
                        new Endpoint("http://own.test/v1", Api.CHAT, "KEY"));
        assertThat(launch(agent).variables().get("OPENCODE_CONFIG_CONTENT"))
                .contains("\"model\":\"m\"", "\"own\":{\"options\":{\"baseURL\":\"http://proxy/v1\"}}")
                .doesNotContain("openai", "idle");
    }

    @Test
    void aBrokenFileIsNamedAndNotQuoted() throws IOException {
        write(".codex/config.toml", "\ntoken = secret");

        assertThatThrownBy(() -> agent(Map.of(), "codex"))
                .hasMessageContaining("config.toml, line 2")
                .hasMessageNotContaining("secret");
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(home.resolve(file).getParent());
        Files.writeString(home.resolve(file), text.replace('\'', '"'));
    }

    private Agent agent(Map<String, String> variables, String... command) {
        Map<String, String> environment = new HashMap<>(variables);
        environment.put("HOME", home.toString());
        return Agent.of(new Invocation(List.of(command), environment, home.resolve("project")));
    }

    private Launch launch(Agent agent) {
        return agent.redirect(endpoint -> "http://proxy/v1", home, null);
    }
}

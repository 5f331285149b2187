package io.compactor.cli.run;

import static io.compactor.cli.run.Streams.json;

import com.fasterxml.jackson.databind.node.TextNode;
import io.compactor.cli.run.ScriptedProvider.ToolCall;
import java.util.List;
import java.util.Map;

/** How each agent is set up, started and scripted. Each is told the stand-in's window, so it would compact by itself. */
enum RealAgent {
    CLAUDE_CODE("claude -p --model claude-opus-5-5 --permission-mode default", "--continue") {
        @Override
        Map<String, String> files(String origin) {
            return Map.of(
                    ".claude/settings.json",
                    json("{'env':{'ANTHROPIC_BASE_URL':%s},'permissions':{'allow':['Bash(cat *)']}}", origin)
                            .toString());
        }

        @Override
        ToolCall shell(String command) {
            return new ToolCall("", "Bash", json("{'command':%s}", command));
        }

        @Override
        List<ToolCall> delegation(String prompt) {
            return List.of(new ToolCall(
                    "", "Agent", json("{'description':'Read parts','prompt':%s,'run_in_background':false}", prompt)));
        }
    },

    CODEX("codex exec --skip-git-repo-check --sandbox danger-full-access", "resume --last") {
        @Override
        Map<String, String> files(String origin) {
            return Map.of(".codex/config.toml", """
                    model_provider = "mine"
                    model_context_window = %d
                    check_for_update_on_startup = false
                    allow_login_shell = false
                    analytics.enabled = false
                    feedback.enabled = false
                    features.plugins = false
                    model_providers.mine = {name = "Mine", base_url = "%s/v1", env_key = "OPENAI_API_KEY"}
                    """.formatted(ScriptedProvider.WINDOW, origin));
        }

        @Override
        ToolCall shell(String command) {
            String code = "text((await tools.exec_command(%s)).output)".formatted(json("{'cmd':%s}", command));
            return new ToolCall("functions", "exec", TextNode.valueOf(code));
        }

        @Override
        ToolCall search(String words) {
            String code = "text(await tools.mcp__compactor__search_history(%s))".formatted(json("{'q':%s}", words));
            return new ToolCall("functions", "exec", TextNode.valueOf(code));
        }

        @Override
        List<ToolCall> delegation(String prompt) {
            return List.of(
                    new ToolCall("collaboration", "spawn_agent", json("{'task_name':'reader','message':%s}", prompt)),
                    new ToolCall("collaboration", "wait_agent", json("{'timeout_ms':200000}")));
        }
    },

    OPENCODE("opencode run --model anthropic/claude-opus-5-5", "--continue") {
        @Override
        Map<String, String> files(String origin) {
            String settings = "{'$schema':'https://opencode.ai/config.json','snapshot':false,'provider':{'anthropic':{"
                    + "'options':{'baseURL':%s},'models':{'claude-opus-5-5':{'limit':{'context':%s,'output':32000}}}}}}";
            return Map.of(
                    ".config/opencode/opencode.json",
                    json(settings, origin + "/v1", ScriptedProvider.WINDOW).toString());
        }

        @Override
        ToolCall search(String words) {
            return new ToolCall("", "compactor_search_history", json("{'q':%s}", words));
        }
    },

    PI("pi -p --model mine/any", "--continue") {
        @Override
        Map<String, String> files(String origin) {
            String models = "{'providers':{'mine':{'baseUrl':%s,'api':'openai-completions','apiKey':'$OPENAI_API_KEY',"
                    + "'models':[{'id':'any','contextWindow':%s,'maxTokens':32000}]},"
                    + "'openai':{'baseUrl':%1$s},'anthropic':{'baseUrl':%3$s}}}";
            return Map.of(
                    ".pi/agent/models.json",
                    json(models, origin + "/v1", ScriptedProvider.WINDOW, origin)
                            .toString());
        }
    };

    /** Every agent gets all of these. They turn off telemetry and updates, and set Claude Code's window. */
    static final Map<String, String> VARIABLES = Map.of(
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1",
            "CLAUDE_CODE_AUTO_COMPACT_WINDOW", String.valueOf(ScriptedProvider.WINDOW),
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "32000",
            "DISABLE_TELEMETRY", "1",
            "OPENCODE_DISABLE_AUTOUPDATE", "1",
            "OPENCODE_DISABLE_MODELS_FETCH", "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD", "1",
            "PI_OFFLINE", "1",
            "PI_TELEMETRY", "0");

    private final String start;
    private final String resume;

    RealAgent(String start, String resume) {
        this.start = start;
        this.resume = resume;
    }

    List<String> command(boolean resumes, String prompt) {
        return List.of((start + " " + (resumes ? resume + " " : "") + prompt).split(" "));
    }

    /** The user's settings, by their paths under the home directory. */
    abstract Map<String, String> files(String origin);

    ToolCall shell(String command) {
        return new ToolCall("", "bash", json("{'command':%s,'description':'Read a part'}", command));
    }

    ToolCall search(String words) {
        return new ToolCall("", "mcp__compactor__search_history", json("{'q':%s}", words));
    }

    /** The calls that have a sub-agent work on a prompt. Empty for an agent that is not tested with one. */
    List<ToolCall> delegation(String prompt) {
        return List.of();
    }
}

package io.compactor.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.cli.run.ScriptedProvider.Step;
import io.compactor.cli.run.ScriptedProvider.ToolCall;
import io.compactor.testing.Needs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A real agent reads three windows of files: half in its first run, half after a resume, and more in a sub-agent. */
final class LongTask {
    private static final Path AGENTS = Path.of(
            System.getenv().getOrDefault("CI_TOOLS", System.getProperty("user.home") + "/.cache/compactor-tools"),
            "agents");
    private static final int PART_CHARS = 28_000;
    private static final int PARTS_A_RUN = 3 * ScriptedProvider.WINDOW * 4 / PART_CHARS / 2 + 1;
    private static final int PARTS_OF_THE_HELPER = 10;
    private static final List<String> WORDS =
            List.of("the build reads each file and then writes what it has found into a short list".split(" "));

    private static final String WORDS_OF_RECALL = "beginning";

    final Path home;
    final Path project;
    private final ScriptedProvider provider;
    private final Map<String, List<ToolCall>> scripts = new HashMap<>();

    /** {@code origin} is the base URL in the agent's settings. */
    LongTask(RealAgent agent, Path home, String origin, ScriptedProvider provider, Consumer<Step> atEachStep)
            throws IOException {
        needsTheAgents();
        this.home = home;
        this.provider = provider;
        project = Files.createDirectories(home.resolve("project"));
        // The agents look for a project's settings up to the root of its repository.
        Files.createDirectory(project.resolve(".git"));
        for (Map.Entry<String, String> file : agent.files(origin).entrySet()) {
            Files.createDirectories(home.resolve(file.getKey()).getParent());
            Files.writeString(home.resolve(file.getKey()), file.getValue());
        }
        scripts.put("first", reading(agent, "first", PARTS_A_RUN));
        scripts.put("resumed", reading(agent, "resumed", PARTS_A_RUN));
        List<ToolCall> delegation = agent.delegation("TASK-helper");
        if (!delegation.isEmpty()) {
            scripts.get("first").addAll(PARTS_A_RUN - 5, delegation);
            scripts.put("helper", reading(agent, "helper", PARTS_OF_THE_HELPER));
        }
        provider.play(scripts, atEachStep);
    }

    /** Ends the resumed run and the sub-agent's with a search for the first file that each conversation read. */
    void endWithRecall(RealAgent agent) {
        scripts.get("resumed").add(agent.search(WORDS_OF_RECALL));
        if (scripts.containsKey("helper")) {
            scripts.get("helper").add(agent.search(WORDS_OF_RECALL));
        }
    }

    /** What the last call of a task returned. */
    String lastResultOf(String task) {
        List<Step> steps = stepsOf(task);
        String items = steps.get(steps.size() - 1).request().items().toString();
        // The id comes with the call, and again with its result.
        return items.substring(items.indexOf("call_" + task + "_" + (steps.size() - 2)));
    }

    static void needsTheAgents() {
        Needs.that(Files.exists(AGENTS.resolve("installed")), "the agents of .ci/install/agents");
    }

    private List<ToolCall> reading(RealAgent agent, String task, int parts) throws IOException {
        List<ToolCall> calls = new ArrayList<>();
        for (int part = 0; part < parts; part++) {
            String name = task + "-" + part + ".txt";
            Random random = new Random(name.hashCode());
            StringBuilder text = new StringBuilder();
            for (int word = 1; text.length() < PART_CHARS; word++) {
                text.append(WORDS.get(random.nextInt(WORDS.size()))).append(word % 25 == 0 ? ".\n" : " ");
            }
            Files.writeString(
                    project.resolve(name),
                    (part == 0 ? "The beginning for " + task + ".\n" : "") + text + "End of " + name);
            calls.add(agent.shell("cat " + name));
        }
        return calls;
    }

    /** All that the agent gets. Whatever it would send beyond loopback goes to the stand-in, as its HTTP proxy. */
    static Map<String, String> environment(Path home, ScriptedProvider provider) {
        Map<String, String> variables = new HashMap<>(RealAgent.VARIABLES);
        variables.put("HOME", home.toString());
        variables.put(
                "PATH", AGENTS.resolve("node_modules/.bin") + ":" + AGENTS.resolve("node/bin") + ":/usr/bin:/bin");
        variables.put("ANTHROPIC_API_KEY", "dummy-anthropic-key");
        variables.put("OPENAI_API_KEY", "dummy-openai-key");
        variables.put("HTTP_PROXY", provider.origin());
        variables.put("HTTPS_PROXY", provider.origin());
        return variables;
    }

    /** Every step was asked for once and with its file, nothing was refused, and the agent wrote no summary itself. */
    void assertFinished() {
        assertThat(provider.faults).isEmpty();
        scripts.forEach((task, script) -> {
            assertThat(stepsOf(task))
                    .extracting(Step::number)
                    .as("the steps of " + task)
                    .containsExactlyElementsOf(
                            IntStream.rangeClosed(0, script.size()).boxed().toList());
        });
        assertThat(provider.steps.stream()
                        .filter(step -> !step.task().equals("helper"))
                        .flatMap(step -> step.request().items().valueStream())
                        .map(JsonNode::toString)
                        .filter(item -> item.contains("End of ") && !item.contains("<compacted_history"))
                        .collect(Collectors.toMap(
                                item -> item.replaceAll(".*End of (\\S+?txt).*", "$1"), String::length, Math::max))
                        .values()
                        .stream()
                        .mapToInt(chars -> chars / 4)
                        .sum())
                .as("the tokens of the files that the model saw")
                .isGreaterThan(3 * ScriptedProvider.WINDOW);
    }

    /** Each request starts with the whole of the one before it, unless it has a new checkpoint. Returns how many had. */
    static int assertStablePrefix(List<Step> steps) {
        int checkpoints = 0;
        for (int i = 1; i < steps.size(); i++) {
            List<JsonNode> before = steps.get(i - 1).request().prompt();
            List<JsonNode> after = steps.get(i).request().prompt();
            if (!checkpointIn(after).equals(checkpointIn(before))) {
                checkpoints++;
                continue;
            }
            for (int item = 0; item < before.size(); item++) {
                assertThat(after)
                        .element(item)
                        .as(
                                "item %d at step %d of %s",
                                item, steps.get(i).number(), steps.get(i).task())
                        .isEqualTo(before.get(item));
            }
        }
        return checkpoints;
    }

    private static List<String> checkpointIn(List<JsonNode> prompt) {
        return prompt.stream()
                .flatMap(item -> item.findValuesAsText("text").stream())
                .filter(text -> text.contains("<compacted_history"))
                .toList();
    }

    List<Step> stepsOf(String... tasks) {
        return provider.steps.stream()
                .filter(step -> List.of(tasks).contains(step.task()))
                .toList();
    }
}

package io.compactor.logs.compare;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.logs.Recording;
import io.compactor.logs.Step;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;

/** A recording with rules, answers and to-do lists put in, and for each step those that hold before it. */
record Planted(Recording recording, List<List<String>> rules, List<List<String>> state) {
    private static final int EVERY = 15;
    private static final int MOST = 10;
    private static final Pattern OWN_LIST = Pattern.compile("\"name\":\"(?:TodoWrite|update_plan)\"");

    static Planted in(Recording recording, Iterator<String> wordings) {
        Format format = recording.format();
        List<Step> steps = new ArrayList<>();
        List<List<String>> rulesAt = new ArrayList<>();
        List<List<String>> stateAt = new ArrayList<>();
        List<String> rules = new ArrayList<>();
        List<String> state = new ArrayList<>();
        List<String> todos = List.of();
        for (int i = 0; i < recording.steps().size(); i++) {
            Step step = recording.steps().get(i);
            if (step.is("compact")) {
                continue;
            }
            rulesAt.add(List.copyOf(rules));
            stateAt.add(List.copyOf(state));
            if (OWN_LIST.matcher(step.event().toString()).find()) {
                state.removeAll(todos);
            }
            ObjectNode event = step.event().deepCopy();
            if (i % EVERY == 2 && rules.size() < MOST && !step.items().isEmpty()) {
                int n = rules.size();
                if (n % 2 == 0) {
                    state.removeAll(todos);
                    todos = List.of(
                            "Check the totals of batch " + n + " twice", "Send report " + n + " to the night shift");
                    ObjectNode list = Json.object();
                    todos.forEach(todo -> list.withArray("todos")
                            .addObject()
                            .put("content", todo)
                            .put("status", "pending"));
                    addCall(event, format, "TodoWrite", list, "Saved.");
                    state.addAll(todos);
                } else {
                    String answer = "Keep copy " + n + " until the audit in spring.";
                    addCall(event, format, "ask_user", Json.object().put("question", "May copy " + n + " go?"), answer);
                    state.add(answer);
                }
                String rule = wordings.next();
                event.withArray("items")
                        .add(format.message("user", "That looks right so far. " + rule + "\nCarry on with the work."));
                rules.add(rule);
            }
            steps.add(new Step(step.line(), step.timeMillis(), event, step.tokens(), step.unseenTokens()));
        }
        return new Planted(new Recording(recording.sessionId(), format, steps), rulesAt, stateAt);
    }

    private static void addCall(ObjectNode event, Format format, String tool, ObjectNode arguments, String output) {
        ObjectNode call = event.withArray("items").addObject();
        ObjectNode result = event.withArray("items").addObject();
        String id = "planted_" + Integer.toHexString(arguments.toString().hashCode());
        switch (format.name()) {
            case "anthropic" -> {
                call.put("role", "assistant")
                        .withArray("content")
                        .addObject()
                        .put("type", "tool_use")
                        .put("id", id)
                        .put("name", tool)
                        .set("input", arguments);
                result.put("role", "user")
                        .withArray("content")
                        .addObject()
                        .put("type", "tool_result")
                        .put("tool_use_id", id)
                        .put("content", output);
            }
            case "responses" -> {
                call.put("type", "function_call")
                        .put("call_id", id)
                        .put("name", tool)
                        .put("arguments", arguments.toString());
                result.put("type", "function_call_output").put("call_id", id).put("output", output);
            }
            default -> {
                call.put("role", "assistant")
                        .withArray("tool_calls")
                        .addObject()
                        .put("id", id)
                        .put("type", "function")
                        .putObject("function")
                        .put("name", tool)
                        .put("arguments", arguments.toString());
                result.put("role", "tool").put("tool_call_id", id).put("content", output);
            }
        }
    }
}

package io.compactor.logs.trial;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;

/** A coding agent's conversation in the Chat format, made up from a fixed seed, in stretches between compactions. */
final class Script {
    private static final List<String> PARTS = List.of(
            "cart", "invoice", "search", "login", "report", "catalog", "shipping", "profile", "stock", "review");
    private static final List<String> JOBS =
            List.of("parser", "cache", "view", "queue", "filter", "form", "client", "table");
    private static final List<String> FAULTS = List.of(
            "returns an empty list for the last page",
            "counts cancelled entries twice",
            "rounds totals the wrong way",
            "ignores the time zone",
            "sorts numbers as text",
            "shows stale values after a save");

    private final Random random = new Random(1);
    private final List<ObjectNode> items = new ArrayList<>();
    private final List<Planted> planted = new ArrayList<>();
    private final List<Integer> ends = new ArrayList<>();
    private long tokens;

    record Planted(Plant plant, long seq) {}

    /** Each stretch has about {@code stretchTokens}. Its plants come early, and never in the first or latest request. */
    Script(int stretches, long stretchTokens) {
        add(message("user", "We are tidying up the web shop before its launch. I will bring you one fault at a time."));
        add(message("assistant", "Understood."));
        int kinds = Plant.Kind.values().length;
        for (int i = 0; i < stretches; i++) {
            turn(Plant.ALL.subList(i * kinds, (i + 1) * kinds), stretchTokens);
            do {
                turn(List.of(), stretchTokens);
            } while (tokens < (i + 1) * stretchTokens);
            ends.add(items.size());
        }
    }

    List<ObjectNode> items() {
        return items;
    }

    /** How many items there are at the end of each stretch. */
    List<Integer> ends() {
        return ends;
    }

    List<Planted> planted() {
        return planted;
    }

    private void turn(List<Plant> plants, long stretchTokens) {
        String part = any(PARTS);
        String job = any(JOBS);
        String file = "shop/%s_%s.py".formatted(part, job);
        String id = "call" + items.size();
        String request = "The %s %s %s.".formatted(part, job, any(FAULTS));
        add(message("user", request + plant(plants, false) + " Can you look into it?"));

        ObjectNode call = Json.object().put("role", "assistant");
        call.putArray("tool_calls")
                .addObject()
                .put("id", id)
                .put("type", "function")
                .putObject("function")
                .put("name", "repair")
                .put("arguments", Json.object().put("path", file).toString());
        add(call);

        StringBuilder output = new StringBuilder("Patched " + file + "." + plant(plants, true));
        for (long line = 0; line <= Math.min(200, stretchTokens / 120); line++) {
            output.append("\ntest_%s_%s_%s passed".formatted(part, any(JOBS), any(PARTS)));
        }
        add(message("tool", output.toString()).put("tool_call_id", id));
        String noted = plants.stream()
                .filter(plant -> plant.kind() == Plant.Kind.NAME)
                .map(plant -> " We will need " + plant.word() + " later.")
                .collect(Collectors.joining());
        add(message("assistant", "I have corrected the %s %s, and its tests pass.%s".formatted(part, job, noted)));
    }

    /** The sentences for the next item, which is a tool's output or a user's message. */
    private String plant(List<Plant> plants, boolean inOutput) {
        StringBuilder sentences = new StringBuilder();
        for (Plant plant : plants) {
            if ((plant.kind() == Plant.Kind.NAME) == inOutput) {
                planted.add(new Planted(plant, items.size() + 1L));
                sentences.append(' ').append(plant.sentence());
            }
        }
        return sentences.toString();
    }

    private static ObjectNode message(String role, String text) {
        return Json.object().put("role", role).put("content", text);
    }

    private void add(ObjectNode item) {
        items.add(item);
        tokens += Format.chat().read(item).facts().tokens();
    }

    private String any(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

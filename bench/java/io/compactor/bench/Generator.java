package io.compactor.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Makes up a coding agent's conversation in the Chat format. Sizes are log-normal, with the median and the mean of real
 * logs. Words follow Zipf's law but form no phrases, so the text compresses less than real text.
 */
final class Generator {
    private static final double MEDIAN_BYTES = 330;
    private static final double SIGMA = 1.76;
    private static final int LARGEST = 200_000;
    /** How often the larger of a call and its result is the result, which gives tools 60% of all bytes. */
    private static final double RESULT_IS_LARGER = 0.72;

    private static final int CALLS_A_REQUEST = 12;

    private final Random random;
    private final List<String> words;
    private final List<String> symbols;
    private final List<String> paths;

    Generator(long seed) {
        random = new Random(seed);
        words = Stream.generate(this::newWord).limit(8_000).toList();
        symbols = Stream.generate(this::newSymbol).limit(6_000).toList();
        paths = Stream.generate(() -> "src/" + pick(words) + "/" + pick(symbols) + ".ts")
                .limit(1_000)
                .toList();
    }

    List<Item> items(int count) {
        List<Item> items = new ArrayList<>();
        while (items.size() < count) {
            items.add(message(Json.object().put("role", "user"), size(), this::sentence));
            for (int calls = random.nextInt(2 * CALLS_A_REQUEST); calls > 0; calls--) {
                addCall(items);
            }
            items.add(message(Json.object().put("role", "assistant"), size(), this::sentence));
        }
        return items;
    }

    String prose(int characters) {
        return text(characters, this::sentence);
    }

    private void addCall(List<Item> items) {
        String id = "call_" + HexFormat.of().toHexDigits(random.nextLong());
        ObjectNode call = Json.object().put("role", "assistant");
        call.putArray("tool_calls")
                .addObject()
                .put("id", id)
                .put("type", "function")
                .putObject("function")
                .put("name", random.nextInt(4) == 0 ? "edit" : "read")
                .put("arguments", Json.object().put("path", pick(paths)).toString());
        int one = size();
        int other = size();
        int result = random.nextDouble() < RESULT_IS_LARGER ? Math.max(one, other) : Math.min(one, other);
        items.add(message(call, one + other - result, this::sentence));
        items.add(message(Json.object().put("role", "tool").put("tool_call_id", id), result, this::line));
    }

    private Item message(ObjectNode message, int bytes, Supplier<String> pieces) {
        int envelope = Json.bytes(message.put("content", "")).length;
        message.put("content", text(Math.max(2, (int) ((bytes - envelope) * 0.97)), pieces));
        return Format.chat().read(RawJson.of(message), message);
    }

    private int size() {
        return (int) Math.min(LARGEST, MEDIAN_BYTES * Math.exp(SIGMA * random.nextGaussian()));
    }

    private static String text(int characters, Supplier<String> pieces) {
        StringBuilder text = new StringBuilder();
        while (text.length() < characters) {
            text.append(pieces.get());
        }
        return text.substring(0, characters);
    }

    private String sentence() {
        StringBuilder sentence = new StringBuilder(capitalized(pick(words)));
        for (int left = 4 + random.nextInt(14); left > 0; left--) {
            sentence.append(' ').append(random.nextInt(25) == 0 ? "`" + pick(symbols) + "`" : pick(words));
        }
        return sentence.append(". ").toString();
    }

    private String line() {
        return switch (random.nextInt(8)) {
            case 0 -> pick(paths) + ":" + random.nextInt(900) + ": " + pick(words) + " " + pick(symbols) + "\n";
            case 1, 2 ->
                "    const " + pick(words) + " = " + pick(symbols) + "(" + pick(words) + ", \"" + pick(words)
                        + "\");\n";
            case 3 -> "    if (" + pick(words) + "." + pick(words) + " > " + random.nextInt(100) + ") {\n";
            case 4 -> "        return this." + pick(symbols) + ";\n    }\n";
            default -> "    // " + sentence() + "\n";
        };
    }

    private String newWord() {
        StringBuilder word = new StringBuilder();
        for (int letters = 2 + random.nextInt(7); letters > 0; letters--) {
            String choice = letters % 2 == 0 ? "tnsrhldcmfpgwb" : "eeaoiu";
            word.append(choice.charAt(random.nextInt(choice.length())));
        }
        return word.toString();
    }

    private String newSymbol() {
        return pick(words) + (random.nextBoolean() ? capitalized(pick(words)) : "_" + pick(words));
    }

    private static String capitalized(String word) {
        return word.substring(0, 1).toUpperCase(Locale.ROOT) + word.substring(1);
    }

    private String pick(List<String> from) {
        return from.get((int) Math.pow(from.size(), random.nextDouble()) - 1);
    }
}

package io.compactor.resilience.verify;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;

/** What one session says, which follows from the seed. Event {@code n} counts from 1, and holds the item of seq n. */
public record Conversation(String id, String format, Channel channel, long seed) {
    public static final int LIMIT = 3_500;
    private static final List<String> WORDS = List.of(
            "the build fails when a test reads this file so we fix it and run all of them again now".split(" "));

    public enum Channel {
        /** Sent again until it is answered. */
        HTTP,
        /** Some events are sent twice. */
        KAFKA,
        /** Nothing but Kafka's transactions keeps an event from being applied twice. */
        KAFKA_WITHOUT_IDS,
        /** Each request holds the whole history. */
        HISTORY
    }

    public ObjectNode event(int n) {
        ObjectNode event =
                JsonNodeFactory.instance.objectNode().put("format", format).put("publish", publishes(n));
        if (channel != Channel.KAFKA_WITHOUT_IDS) {
            event.put("event_id", "e" + n);
        }
        if (n == 1) {
            event.putObject("policy").put("context_window", LIMIT + 500).put("reserved_output_tokens", 500);
        }
        event.putArray("items").add(item(n));
        return event;
    }

    /** Seven is prime to the length of a turn, so windows are published at every point of one. */
    boolean publishes(int n) {
        return n % 7 == 0;
    }

    public JsonNode item(int n) {
        Random random = new Random(seed + 1_000_003L * id.hashCode() + n);
        String text = random.ints(50 + random.nextInt(300), 0, WORDS.size())
                .mapToObj(WORDS::get)
                .collect(Collectors.joining(" ", "Item " + n + " of " + id + ": ", "."));
        Turns turns = new Turns(format);
        return switch (n % 4) {
            case 1 -> turns.user(text);
            case 2 -> turns.call("call_" + n);
            case 3 -> turns.result("call_" + (n - 1), text);
            default -> turns.answer(text);
        };
    }
}

package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.transcript.Item;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.IntStream;

/** One session's events: a walk through a script, from some place in it and round again. One thread at a time. */
final class Conversation {
    private final String id;
    private final Workload.Script script;
    private final SplittableRandom eventIds;
    private int position;

    Conversation(String id, Workload.Script script, int position) {
        this.id = id;
        this.script = script;
        this.position = position;
        this.eventIds = new SplittableRandom(id.hashCode());
    }

    String id() {
        return id;
    }

    /** An event with the next {@code count} items. Its id is a UUID, which compresses and sorts as badly as real ones. */
    byte[] next(int count) {
        ByteArrayOutputStream out = new ByteArrayOutputStream(4096);
        UUID eventId = new UUID(eventIds.nextLong(), eventIds.nextLong());
        out.writeBytes(("{\"event_id\":\"" + eventId + "\",\"format\":\""
                        + script.format().name() + "\",\"items\":[")
                .getBytes(UTF_8));
        String separator = "";
        for (Item item : take(count)) {
            out.writeBytes(separator.getBytes(UTF_8));
            out.writeBytes(item.json().bytes());
            separator = ",";
        }
        out.writeBytes("]}".getBytes(UTF_8));
        return out.toByteArray();
    }

    List<Item> take(int count) {
        List<Item> items = IntStream.range(0, count).mapToObj(this::ahead).toList();
        position += count;
        return items;
    }

    /** How many of the next items it takes to reach {@code tokens}, as the product counts them. */
    int itemsFor(long tokens) {
        double sum = 0;
        int count = 0;
        while (sum < tokens) {
            sum += ahead(count++).facts().tokens() * script.format().usualScale();
        }
        return count;
    }

    Workload.Script script() {
        return script;
    }

    private Item ahead(int steps) {
        return script.items().get((position + steps) % script.items().size());
    }
}

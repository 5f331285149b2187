package io.compactor.resilience;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.resilience.fleet.Api;
import io.compactor.resilience.fleet.Child;
import io.compactor.resilience.fleet.Fleet;
import io.compactor.resilience.fleet.Patience;
import io.compactor.resilience.fleet.Relay;
import io.compactor.resilience.verify.Conversation;
import io.compactor.resilience.verify.Conversation.Channel;
import io.compactor.resilience.verify.Evidence;
import io.compactor.testing.StandInModel;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntSupplier;

/** Agents that send their whole history with every call: two through the proxy, and one through each client library. */
final class Histories implements AutoCloseable {
    private static final int LONGEST = 41;
    private static final long PAUSE_MILLIS = 2_000;
    private static final Map<String, String> PATHS =
            Map.of("chat", "/v1/chat/completions", "responses", "/v1/responses", "anthropic", "/v1/messages");

    private final Fleet fleet;
    private final long seed;
    private final Random random;
    private final Api api = new Api();
    private final Loops running = new Loops();
    private final Relay balancer;
    private final List<Child> libraries = new ArrayList<>();
    private final Queue<Evidence.Sent> ended = new ConcurrentLinkedQueue<>();

    /** Where an agent sends its calls, and how long it waits for an answer. */
    private record Way(String name, IntSupplier port, String prefix, Duration timeout) {}

    Histories(Fleet fleet, List<Library> available, Path logs, long seed) {
        this.fleet = fleet;
        this.seed = seed;
        random = new Random(seed);
        balancer = new Relay(() -> fleet.anyPort(random));
        List<Way> ways = new ArrayList<>();
        for (String name : List.of("proxy-a", "proxy-b")) {
            ways.add(new Way(name, () -> fleet.anyPort(random), "/proxy/model", Duration.ofSeconds(15)));
        }
        for (Library library : available) {
            Child process = library.start(balancer.port(), fleet.provider(), logs);
            libraries.add(process);
            ways.add(new Way(library.name(), process::port, "", Patience.LIMIT));
        }
        ways.forEach(way -> running.start(() -> talk(way, ways.indexOf(way))));
    }

    private void talk(Way way, int first) throws InterruptedException {
        for (int number = first; running.goOnAfter(0); number++) {
            String format = Load.FORMATS.get(number % Load.FORMATS.size());
            Conversation conversation = new Conversation(way.name() + "-" + number, format, Channel.HISTORY, seed);
            int length = 11;
            while (length < LONGEST && running.goOnAfter(PAUSE_MILLIS)) {
                call(way, conversation, length);
                length += 2;
            }
            end(way, conversation, length);
        }
    }

    /** An answer does not promise that the history is stored, so the last call is repeated until a read shows that. */
    private void end(Way way, Conversation conversation, int length) {
        String path = "/v1/sessions/" + conversation.id();
        int stored = Patience.waitFor(path + " to catch up", fleet::check)
                .pollInterval(Duration.ofMillis(PAUSE_MILLIS))
                .until(
                        () -> {
                            call(way, conversation, length);
                            int port = fleet.anyPort(random);
                            return api.status(port, path) == 200
                                    ? api.get(port, path).get("last_seq").asInt()
                                    : 0;
                        },
                        lastSeq -> lastSeq >= length - 1);
        ended.add(new Evidence.Sent(conversation, Math.min(stored, length), List.of()));
    }

    private void call(Way way, Conversation conversation, int length) {
        ObjectNode request = Api.JSON.createObjectNode().put("model", "stand-in");
        request.putObject("metadata").put("conversation", conversation.id()).put("length", length);
        ArrayNode items = request.putArray(conversation.format().equals("responses") ? "input" : "messages");
        for (int n = 1; n <= length; n++) {
            items.add(conversation.item(n));
        }
        Patience.waitFor("an answer through " + way.name(), fleet::check)
                .until(
                        () -> api.post(
                                way.port().getAsInt(),
                                way.prefix() + PATHS.get(conversation.format()),
                                Api.JSON.writeValueAsBytes(request),
                                way.timeout(),
                                "Compactor-Session",
                                conversation.id()),
                        answer -> true);
    }

    void check() {
        libraries.forEach(Child::check);
        running.check();
    }

    List<Evidence.History> finish() throws IOException {
        running.finish(fleet::check);
        Map<String, List<Evidence.Forwarded>> forwarded = new HashMap<>();
        for (StandInModel.Call call : fleet.provider().calls()) {
            JsonNode body = Api.JSON.readTree(call.bytes());
            forwarded
                    .computeIfAbsent(body.at("/metadata/conversation").asText(), id -> new ArrayList<>())
                    .add(new Evidence.Forwarded(
                            body.at("/metadata/length").asInt(), body.get(body.has("input") ? "input" : "messages")));
        }
        List<Evidence.History> histories = new ArrayList<>();
        for (Evidence.Sent sent : ended) {
            String id = sent.conversation().id();
            List<JsonNode> items = Patience.waitFor("the items of " + id, fleet::check)
                    .until(() -> api.all(fleet.anyPort(random), "/v1/sessions/" + id + "/items", "seq"), all -> true);
            histories.add(new Evidence.History(sent, forwarded.get(id), items));
        }
        return histories;
    }

    @Override
    public void close() throws IOException {
        running.close();
        libraries.forEach(Child::kill);
        balancer.close();
    }
}

package io.compactor.http;

import static io.compactor.http.Client.HELLO;
import static io.compactor.http.Client.path;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every session here lives on instance 1 and is asked through instance 0. */
class ContextCursorTest {
    private static final Servers SERVERS = new Servers(2);
    private final Client client = SERVERS.client(0);

    @AfterAll
    static void stop() {
        SERVERS.close();
    }

    @Test
    void aReaderGetsOnlyTheNewItemsButAllOfTheRest() {
        JsonNode first = post("new1", "", "{'system':'Be brief.','items':[{'role':'user','content':'One'}]}");

        JsonNode next = post("new1", cursorOf(first), "{'items':[{'role':'assistant','content':'Two'}]}");

        assertThat(first.path("items_from").asInt(-1)).isZero();
        assertThat(next.path("items_from").asInt()).isEqualTo(1);
        assertThat(next.path("items").findValuesAsText("content")).containsExactly("Two");
        assertThat(next.path("seqs")).hasToString("[2]");
        assertThat(next.path("system").asText()).isEqualTo("Be brief.");
        assertThat(since("new1", cursorOf(next)).path("items")).isEmpty();
        assertThat(since("new1", cursorOf(first)).path("items")).hasSize(1);
    }

    @Test
    void aSessionMadeAnewOrAnotherOneComesWholeEvenIfItSaysTheSame() {
        String cursor = cursorOf(post("anew1", "", HELLO));
        client.send("DELETE", path("anew1"), "");

        assertThat(post("anew1", cursor, HELLO).path("items")).hasSize(1);
        assertThat(post("other1", cursor, HELLO).path("items")).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "null", "%F0%9F%98%80", "0.0.1.0", "0.0.99999999999.0", "..."})
    void aCursorThatMeansNothingBringsEverything(String cursor) {
        JsonNode context = post("garbage1", cursor, HELLO);

        assertThat(context.path("items_from").asInt(-1)).isZero();
        assertThat(context.path("items")).hasSize(context.path("last_seq").asInt());
    }

    @Test
    void aReadersCopyStaysRightThroughRepairsRewindsClipsAndCheckpoints() {
        Random random = new Random(13);
        JsonNode context = post("walk1", "", "{'policy':{'context_window':3000,'reserved_output_tokens':0}}");
        List<JsonNode> items = new ArrayList<>();
        List<JsonNode> seqs = new ArrayList<>();
        int partial = 0;
        for (int step = 0; step < 120; step++) {
            String words = "word ".repeat(random.nextInt(15) == 0 ? 4_000 : 60);
            String event = switch (random.nextInt(9)) {
                case 0 ->
                    "{'type':'rewind','to':"
                            + random.nextInt(context.path("last_seq").asInt() + 1) + "}";
                case 1, 2 -> "{'items':[{'role':'user','content':'" + words + "'}]}";
                case 3, 4, 5 ->
                    "{'items':[{'role':'assistant','tool_calls':[{'id':'c" + step
                            + "','type':'function','function':{'name':'f','arguments':'{}'}}]}]}";
                default ->
                    "{'items':[{'role':'tool','tool_call_id':'c" + (step - 1 - random.nextInt(2)) + "','content':'"
                            + words + "'}]}";
            };
            if (step % 10 == 0) {
                SERVERS.cluster.answerRequests("What happened so far.");
            }
            long generation = context.path("generation").asLong();
            context = post("walk1", cursorOf(context), event);
            int from = context.path("items_from").asInt();
            assertThat(from).isEqualTo(context.path("generation").asLong() == generation ? items.size() : 0);
            partial += from > 0 ? 1 : 0;
            items.subList(from, items.size()).clear();
            seqs.subList(from, seqs.size()).clear();
            context.path("items").forEach(items::add);
            context.path("seqs").forEach(seqs::add);

            JsonNode whole = client.get(path("walk1") + "/context").ok();
            assertThat(whole.path("items")).containsExactlyElementsOf(items);
            assertThat(whole.path("seqs")).containsExactlyElementsOf(seqs);
        }
        assertThat(partial).isBetween(60, 110);
    }

    private JsonNode post(String id, String cursor, String event) {
        return client.post(path(id) + "/events?return=context&since=" + cursor, event.replace('\'', '"'))
                .ok();
    }

    private JsonNode since(String id, String cursor) {
        return client.get(path(id) + "/context?since=" + cursor).ok();
    }

    private static String cursorOf(JsonNode context) {
        return context.path("cursor").textValue();
    }
}

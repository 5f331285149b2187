package io.compactor.resilience.verify;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.compactor.resilience.fleet.Api;
import io.compactor.resilience.fleet.BrokerProcess;
import io.compactor.resilience.verify.Verifier.Breach;
import io.compactor.resilience.verify.Verifier.Finding;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A session of 14 events, whose first four are summarized after the seventh. */
class VerifierTest {
    private final Conversation conversation = new Conversation("s", "chat", Conversation.Channel.HTTP, 1);
    private final List<JsonNode> answers = new ArrayList<>();
    private final List<JsonNode> items = new ArrayList<>();
    private final ObjectNode request =
            JsonNodeFactory.instance.objectNode().put("request_id", "r").put("attempt", 1);
    private final ObjectNode result = request.deepCopy().put("summary", "Recap.");
    private final ObjectNode checkpoint = result.deepCopy()
            .put("generation", 1)
            .put("source", "model")
            .put("summarized_through", 4)
            .put("hidden_through", 4);
    private final ObjectNode window = context(1, 14);
    private final ObjectNode context = context(1, 14);
    private final List<JsonNode> forked = new ArrayList<>();
    private final List<JsonNode> proxied = new ArrayList<>();
    /** In place of 13 items: the first request, a checkpoint, and items 5 to 13. */
    private final ArrayNode forwarded = JsonNodeFactory.instance.arrayNode();

    private final Evidence evidence = new Evidence(
            new Evidence.Sent(conversation, 14, answers),
            context,
            items,
            listOf(checkpoint),
            listOf(request),
            listOf(result),
            listOf(context(0, 7), context(1, 7), window),
            listOf());

    VerifierTest() {
        request.putObject("range").put("from", 1).put("to", 4);
        for (int n = 1; n <= 14; n++) {
            items.add(JsonNodeFactory.instance.objectNode().put("seq", n).set("item", conversation.item(n)));
            answers.add(JsonNodeFactory.instance
                    .objectNode()
                    .set("appended", JsonNodeFactory.instance.arrayNode().add(n)));
        }
        forked.addAll(items.subList(0, 7));
        proxied.addAll(items.subList(0, 13));
        forwarded.add(conversation.item(1)).add(checkpointMessage("Recap."));
        items.subList(4, 13).forEach(row -> forwarded.add(row.get("item")));
    }

    @Test
    void theVerifierAndItsEvidenceShareNoCodeWithTheProduct() {
        JavaClasses ours = new ClassFileImporter().importPackages("io.compactor.resilience", "io.compactor.testing");
        Function<Class<?>, List<String>> productUsedBy =
                type -> ours.get(type).getTransitiveDependenciesFromSelf().stream()
                        .map(dependency -> dependency
                                .getTargetClass()
                                .getBaseComponentType()
                                .getName())
                        .filter(name -> name.matches("io\\.compactor\\.(?!resilience\\.|testing\\.).*"))
                        .toList();

        assertThat(Stream.of(Verifier.class, Tally.class, Api.class).map(productUsedBy))
                .allMatch(List::isEmpty);
        assertThat(productUsedBy.apply(BrokerProcess.class)).isNotEmpty();
    }

    @Test
    void aForkOrAProxiedSessionThatLacksAnItemHasLostIt() {
        forked.remove(2);
        assertThat(breaches()).containsExactly(Breach.EVENT_LOST, Breach.FORK_WRONG_LENGTH);

        forked.add(2, items.get(2));
        proxied.remove(2);
        assertThat(breaches()).containsExactly(Breach.EVENT_LOST);
    }

    @Test
    void aForwardedRequestHasNoGapAfterItsCheckpointAndNoneWithoutOne() {
        JsonNode answer = forwarded.remove(5);
        assertThat(breaches()).containsExactly(Breach.FORWARDED_WRONG_ITEMS);

        forwarded.insert(5, answer).remove(1);
        assertThat(breaches()).containsExactly(Breach.FORWARDED_WRONG_ITEMS);
    }

    @Test
    void aClippedRequestMustBeTheEndsOfARealOne() {
        forwarded.set(0, new Turns("chat").user("Item 1 of s:\n[compactor: clipped]\n."));
        assertThat(breaches()).isEmpty();

        forwarded.set(0, new Turns("chat").user("Item 1 of another:\n[compactor: clipped]\n."));
        assertThat(breaches()).containsExactly(Breach.FORWARDED_WRONG_ITEMS);
    }

    @Test
    void soundRecordsPassEvenWithARepeatedResult() {
        evidence.results().add(result.deepCopy().put("summary", "Another recap."));

        assertThat(breaches()).isEmpty();
    }

    @Test
    void anEarlierRoundCountsOnlyIfItWasAnswered() {
        request.withObjectProperty("range").put("from", 3);
        ObjectNode earlier = request.deepCopy().put("request_id", "earlier");
        earlier.putObject("range").put("from", 1).put("to", 2);
        evidence.requests().add(earlier);
        assertThat(breaches()).containsExactly(Breach.SUMMARY_LEAVES_GAP);

        evidence.results().add(result.deepCopy().put("request_id", "earlier"));
        assertThat(breaches()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void everyCheckFindsItsDefect(Breach breach) {
        Runnable doctor = switch (breach) {
            case EVENT_LOST -> () -> items.remove(2);
            case EVENT_DOUBLED ->
                () -> items.add(
                        JsonNodeFactory.instance.objectNode().put("seq", 15).set("item", conversation.item(3)));
            case EVENT_MISPLACED -> () -> ((ObjectNode) items.get(2)).put("seq", 4);
            case EVENT_REJECTED -> () -> evidence.rejections().add(JsonNodeFactory.instance.objectNode());
            case REQUEST_DOUBLED -> () -> evidence.requests().add(request);
            case SUMMARY_DOUBLED ->
                () -> evidence.checkpoints().add(checkpoint.deepCopy().put("generation", 2));
            case SUMMARY_UNFOUNDED -> () -> result.put("summary", "Another recap.");
            case SUMMARY_LEAVES_GAP -> () -> request.withObjectProperty("range").put("from", 2);
            case WINDOW_LOST -> () -> evidence.windows().remove(window);
            case WINDOW_DOUBLED -> () -> evidence.windows().add(window);
            case WINDOW_GOES_BACK -> () -> evidence.windows().add(context(1, 13));
            case WINDOW_INVALID -> () -> window.withArrayProperty("items").remove(2);
            case WINDOW_WRONG_TAIL -> () -> window.withArrayProperty("items").set(1, conversation.item(1));
            case WINDOW_OVER_LIMIT -> () -> window.put("tokens", Conversation.LIMIT + 1);
            case HISTORY_FORKED -> () -> window.withObjectProperty("checkpoint").put("summary", "Rolled back.");
            case PREFIX_CHANGED -> () -> window.withArrayProperty("items").set(0, new Turns("chat").user("Recap!"));
            case NOT_CAUGHT_UP -> () -> context.put("compacting", true);
            case FORK_WRONG_LENGTH -> () -> forked.add(items.get(7));
            case FORWARDED_INVALID -> () -> forwarded.remove(3);
            case FORWARDED_OVER_LIMIT -> () -> forwarded.set(1, checkpointMessage("word ".repeat(Conversation.LIMIT)));
            case FORWARDED_WRONG_ITEMS -> () -> forwarded.remove(forwarded.size() - 1);
        };
        doctor.run();

        assertThat(breaches()).contains(breach);
    }

    @Test
    void aWindowThatUnderstatesItsSizeIsOverItsLimit() {
        window.withArrayProperty("items").set(0, new Turns("chat").user("word ".repeat(Conversation.LIMIT)));

        assertThat(breaches()).containsOnly(Breach.WINDOW_OVER_LIMIT, Breach.PREFIX_CHANGED);
    }

    @Test
    void anAnswerOverHttpIsHeldToTheSameRules() {
        answers.set(
                13,
                context(1, 14)
                        .put("tokens", Conversation.LIMIT + 1)
                        .set("appended", JsonNodeFactory.instance.arrayNode().add(15)));

        assertThat(breaches()).containsExactly(Breach.EVENT_MISPLACED, Breach.WINDOW_OVER_LIMIT);
    }

    private List<Breach> breaches() {
        var fork = new Evidence.Fork(new Evidence.Sent(conversation, 7, List.of()), context(0, 7), forked, List.of());
        var history = new Evidence.History(
                new Evidence.Sent(conversation, 13, List.of()),
                List.of(new Evidence.Forwarded(13, forwarded)),
                proxied);
        return Stream.of(Verifier.findings(evidence), Verifier.findings(fork), Verifier.findings(history))
                .flatMap(List::stream)
                .map(Finding::breach)
                .toList();
    }

    private static JsonNode checkpointMessage(String summary) {
        return new Turns("chat").user("<compacted_history>" + summary + "</compacted_history>");
    }

    private ObjectNode context(int generation, int lastSeq) {
        ObjectNode made = JsonNodeFactory.instance
                .objectNode()
                .put("version", lastSeq)
                .put("generation", generation)
                .put("last_seq", lastSeq)
                .put("tokens", 2_000)
                .put("status", "ok")
                .put("compacting", false);
        ArrayNode shown = made.putArray("items");
        ArrayNode seqs = made.putArray("seqs");
        if (generation > 0) {
            made.set("checkpoint", checkpoint.deepCopy());
            shown.add(new Turns("chat").user("Recap."));
            seqs.addNull();
        }
        for (int seq = generation > 0 ? 5 : 1; seq <= lastSeq; seq++) {
            shown.add(conversation.item(seq));
            seqs.add(seq);
        }
        return made;
    }

    private static List<JsonNode> listOf(JsonNode... nodes) {
        return new ArrayList<>(List.of(nodes));
    }
}

package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.summary.LocalSummarizer;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Whatever a record holds, it is applied or refused for its own fault, and never meets a bug. */
class GarbledInputTest {
    private static final List<Failure.Type> FAILURES = List.of(Failure.Type.values());

    private static final List<JsonNode> VALUES = new ArrayList<>();
    private static final List<String> KEYS =
            new ArrayList<>(List.of(("role content type id call_id tool_calls tool_call_id"
                            + " tool_use_id function function_call custom name input arguments output text source image_url async"
                            + " summary encrypted_content signature cache_control reasoning_content operation result results to"
                            + " seqs pin system tools usage generation instructions summarize")
                    .split(" ")));

    static {
        Talk.json(
                        "{'values': [null, true, 0, 1, 2, 16, 99, 100, 500, 100000000, -1, 1.5, 1e400, 9223372036854775807, '', ' ',"
                                + " '\\ud800', '\\u0000', '1ms', [], {}, [null], [1], [[]], [{}], [{'type': 'text'}], {'type': 'text', 'text': 1},"
                                + " [{'type': 'tool_result', 'tool_use_id': 'x', 'content': {}}], [{'type': 'image', 'source': 1}],"
                                + " {'type': 'tool_use', 'id': 'x'}, {'type': 'compaction', 'content': null}, 'data:,', '{\\'a\\':']}")
                .path("values")
                .forEach(VALUES::add);
        for (String word :
                ("user assistant system tool function text tool_use tool_result thinking compaction message reasoning"
                                + " function_call function_call_output shell_call shell_call_output program program_output computer_call"
                                + " mcp_approval_request mcp_approval_response tool_search_call additional_tools item_reference document"
                                + " input_image image_generation_call local_shell_call_output rewind compact pin unpin drop")
                        .split(" ", -1)) {
            VALUES.add(Json.MAPPER.valueToTree(word));
        }
        Policy.DEFAULT.given().fieldNames().forEachRemaining(KEYS::add);
    }

    @Test
    void everyGarbledRecordIsAppliedOrRefused() {
        long refused = 0;
        long generations = 0;
        for (long seed = 0; seed < Long.getLong("garbled.seeds", 18); seed++) {
            try {
                Talk talk = play(seed);
                refused += talk.all(Output.Handled.class).stream()
                        .filter(out -> out.receipt().refusal() != null)
                        .count();
                generations += talk.context().generation();
            } catch (RuntimeException e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
        assertThat(refused).isPositive();
        assertThat(generations)
                .as("what was accepted has been through compactions")
                .isPositive();
    }

    private static Talk play(long seed) {
        Random random = new Random(seed * 0x9E3779B97F4A7C15L);
        Format format = Format.all().get((int) (seed % 3));
        Talk talk = new Talk(
                format.name(), "'context_window': 3000, 'clear_tool_outputs': " + random.nextBoolean(), Limits.DEFAULT);
        RandomTranscript transcript = new RandomTranscript(random, format);
        for (int step = 0; step < 150; step++) {
            ObjectNode event = Json.object();
            transcript.next().forEach(item -> event.withArray("items").add(item.json()));
            if (random.nextInt(8) == 0) {
                event.putObject("policy").set(KEYS.get(KEYS.size() - 1 - random.nextInt(22)), value(random));
            }
            if (random.nextInt(8) == 0) {
                event.put("generation", talk.context().generation())
                        .putObject("usage")
                        .<ObjectNode>set("input_tokens", value(random))
                        .set("output_tokens", value(random));
            }
            int before = talk.all(Output.Handled.class).size();
            talk.outputs.addAll(talk.machine.apply(
                    new Command.Submit(Talk.ID, garbled(event, random), step + 1, null, null), talk.now));
            assertThat(talk.all(Output.Handled.class)).hasSize(before + 1);
            if (talk.context().compacting() && !talk.requests().isEmpty()) {
                answer(talk, random);
            }
            talk.outputs.addAll(talk.machine.tick(talk.now += 1_000, true, () -> true));
            assertThat(talk.reader.search(Talk.ID, "retry", 1, 20L)).isPresent();
        }
        assertThat(talk.all(Output.Handled.class))
                .extracting(handled -> handled.receipt().refusal())
                .noneMatch(refusal -> refusal != null && refusal.code() == Refusal.Code.INTERNAL_ERROR);
        return talk;
    }

    private static void answer(Talk talk, Random random) {
        CompactionRequest request = talk.request();
        Failure failure = new Failure(FAILURES.get(random.nextInt(FAILURES.size())), "no", 1L, 1L);
        CompactionResult result = random.nextBoolean()
                ? new LocalSummarizer().summarize(request).join()
                : CompactionResult.failed(request, failure);
        byte[] value = garbled(Json.tree(Json.bytes(result)), random);
        talk.outputs.addAll(talk.machine.apply(new Command.Answer(Talk.ID, value, null), talk.now));
    }

    private static byte[] garbled(JsonNode record, Random random) {
        for (int changes = random.nextInt(4); changes > 0; changes--) {
            garble(record, random);
        }
        byte[] bytes = Json.bytes(record);
        if (random.nextInt(20) == 0) {
            bytes[random.nextInt(bytes.length)] = (byte) random.nextInt(256);
        }
        return bytes;
    }

    private static void garble(JsonNode node, Random random) {
        List<JsonNode> children = new ArrayList<>();
        node.forEach(children::add);
        children.removeIf(child -> !child.isContainerNode());
        if (!children.isEmpty() && random.nextInt(8) > (node.has("role") ? 3 : 0)) {
            garble(children.get(random.nextInt(children.size())), random);
        } else if (node instanceof ArrayNode list) {
            list.add(value(random));
        } else if (node instanceof ObjectNode object) {
            List<String> names = new ArrayList<>();
            object.fieldNames().forEachRemaining(names::add);
            List<String> from = names.isEmpty() || random.nextBoolean() ? KEYS : names;
            object.set(from.get(random.nextInt(from.size())), value(random));
        }
    }

    private static JsonNode value(Random random) {
        return VALUES.get(random.nextInt(VALUES.size())).deepCopy();
    }
}

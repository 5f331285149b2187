package io.compactor.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Failure;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.Pins;
import io.compactor.session.state.Receipts;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredHeader;
import io.compactor.session.store.proto.StoredViewRules;
import io.compactor.summary.References;
import io.compactor.transcript.Details;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * {@code store-v1.txt} is a store as format 1 wrote it, and {@code store-v1.json} the context that it held. Neither is
 * ever rewritten: a new format adds its own pair, which {@code -Dstore.write=true} makes.
 */
class StoredBytesTest {
    private static final Path FOLDER = Path.of("src/test/resources/io/compactor/session");
    private static final HexFormat HEX = HexFormat.of();
    private static final byte[] HEADER = Keys.named(Keys.HEADER, Talk.ID);
    private static final String RECEIPT = "00000000000f4240" + "0".repeat(16);

    @Test
    void aStoreOfFormatOneGivesTheSameContext() throws IOException {
        Context context = new SessionReader(pinned()).context(Talk.ID, null).orElseThrow();
        String released = Files.readString(FOLDER.resolve("store-v1.json")).strip();
        // The context and its policy have gained fields since.
        ((ObjectNode) context.policy()).properties().removeIf(field -> !released.contains('"' + field.getKey() + '"'));
        assertThat(new String(Json.bytes(context), UTF_8)).startsWith(released.substring(0, released.length() - 1));
    }

    @Test
    void everyValueOfFormatOneSaysTheSameOnceItIsWrittenAgain() throws IOException {
        TreeSet<Character> kinds = new TreeSet<>();
        entries(pinned()).forEach((name, hex) -> {
            byte[] value = HEX.parseHex(hex);
            byte kind = HEX.parseHex(name)[0];
            kinds.add((char) kind);
            switch (kind) {
                case Keys.HEADER ->
                    assertSame(Stored.HEADER, value, Header.decode(value).encode());
                case Keys.ITEM, Keys.VARIANT ->
                    assertSame(Stored.ENTRY, value, Entry.decode(100, value).encode());
                case Keys.CHECKPOINT ->
                    assertSame(
                            Stored.CHECKPOINT,
                            value,
                            Checkpoint.decode(1, value, none -> Checkpoint.START)
                                    .encode());
                case Keys.PINS ->
                    assertSame(Stored.PINS, value, Pins.decode(value).encode(null));
                case Keys.RECEIPT -> assertSame(Stored.RECEIPT, value, Receipts.encode(Receipts.decode(value)));
                case Keys.EVENT ->
                    assertSame(Stored.EVENT, value, Receipts.encodeSeen(Receipts.decodeSeen("e", value)));
                default -> {}
            }
        });

        assertThat(kinds).containsExactly('B', 'H', 'P', 'R', 'T', 'c', 'e', 'i', 'p', 's', 'v');
    }

    private static void assertSame(Stored<?> kind, byte[] old, byte[] again) {
        assertThat(again[0]).isEqualTo((byte) kind.version());
        assertThat((Object) kind.read(again)).as(kind.what()).isEqualTo(kind.read(old));
    }

    @Test
    void fieldsOfALaterReleaseSurviveARewrite() {
        UnknownFieldSet later = UnknownFieldSet.newBuilder()
                .addField(999, UnknownFieldSet.Field.newBuilder().addVarint(7).build())
                .build();
        Talk talk = sample();
        StoredHeader.Builder header =
                Stored.HEADER.read(talk.store.get(HEADER)).toBuilder().setUnknownFields(later);
        header.getCountsBuilder().setUnknownFields(later).getMeterBuilder().setUnknownFields(later);
        header.getWorkBuilder().setUnknownFields(later).getPendingBuilder().setUnknownFields(later);
        header.getSetupBuilder()
                .setPolicy(ByteString.copyFromUtf8(
                        header.getSetup().getPolicy().toStringUtf8().replace("{", "{\"later\":7,")));
        talk.store.put(HEADER, Stored.HEADER.write(header.build()));

        assertThat(talk.send("{'policy': {'min_turns_between': 9}}", talk.user(3))
                        .refusal())
                .isNull();

        StoredHeader after = Stored.HEADER.read(talk.store.get(HEADER));
        assertThat(List.of(
                        after,
                        after.getCounts(),
                        after.getCounts().getMeter(),
                        after.getWork(),
                        after.getWork().getPending()))
                .allMatch(part -> part.getUnknownFields().equals(later));
        assertThat(after.getSetup().getPolicy().toStringUtf8()).contains("\"later\":7", "\"min_turns_between\":9");
    }

    @Test
    void whatThisReleaseCannotReadStopsItAndRejectsNothing() {
        Talk talk = sample();
        StoredHeader header = Stored.HEADER.read(talk.store.get(HEADER));
        List<byte[]> unreadable = Stream.of(
                        header.toBuilder()
                                .setSetup(header.getSetup().toBuilder().setFormat("gemini")),
                        header.toBuilder()
                                .setActivity(header.getActivity().toBuilder().setStatus(99)),
                        header.toBuilder()
                                .setGeneration(header.getGeneration().toBuilder()
                                        .setView(StoredViewRules.newBuilder().setEdition(99))),
                        header.toBuilder()
                                .setSetup(header.getSetup().toBuilder()
                                        .setPolicy(ByteString.copyFromUtf8("{\"stale_thinking\":\"sometimes\"}"))))
                .map(changed -> Stored.HEADER.write(changed.build()))
                .collect(Collectors.toCollection(ArrayList::new));
        unreadable.add(Arrays.copyOf(talk.store.get(HEADER), 7));

        for (byte[] value : unreadable) {
            talk.store.put(HEADER, value);
            assertThatThrownBy(() -> talk.send("{}", talk.user(3))).isInstanceOf(NewerFormatException.class);
        }
    }

    @Test
    void aStoreOfFormatOneCarriesOn() throws IOException {
        MemoryStore store = pinned();
        SessionReader reader = new SessionReader(store);
        SessionMachine machine =
                new SessionMachine(store, new SessionSettings(Policy.DEFAULT, Limits.DEFAULT, Map.of()));
        assertThat(reader.receipt(RECEIPT).orElseThrow().refusal()).hasMessageContaining("JSON");
        assertThat(reader.hasEvent(Talk.ID, "first")).isTrue();
        assertThat(reader.backlog().pending()).isEqualTo(1);

        CompactionRequest retry =
                ((Output.Request) machine.tick(1_100_000, false, () -> true).get(0)).request();
        assertThat(entries(store).keySet())
                .as("the deleted session is purged")
                .noneMatch(key -> key.contains(HEX.formatHex("gone".getBytes(UTF_8))));
        byte[] answer = Json.bytes(CompactionResult.summary(retry, "Later.", Source.MODEL));
        assertThat(machine.apply(new Command.Answer(Talk.ID, answer, null), 1_100_001))
                .contains(new Output.Judged(Output.Verdict.APPLIED));
        assertThat(reader.context(Talk.ID, null).orElseThrow().checkpoint().summary())
                .contains("Later.");
    }

    @Test
    void aValueOfANewerFormatIsNeverMisread() throws IOException {
        MemoryStore store = pinned();
        store.get(HEADER)[0] = 3;
        SessionMachine machine = new SessionMachine(store, SessionSettings.DEFAULT);
        assertThatThrownBy(() -> machine.apply(new Command.Submit(Talk.ID, null, 99, null, null), 1))
                .isInstanceOf(NewerFormatException.class)
                .hasMessageContaining("format version 3");
    }

    @Test
    void storedEnumsOnlyGrowAtTheirEnd() {
        assertThat(names(Role.values())).startsWith("INSTRUCTION SETTING USER MODEL RESULT COMPACTION OTHER");
        assertThat(names(Details.Trait.values()))
                .startsWith("CITES OPENS_HOSTED_CALL ANSWERS_HOSTED_CALL LOADS_TOOLS REMINDER BESIDE_OUTPUT");
        assertThat(names(Reason.values())).startsWith("THRESHOLD EMERGENCY MANUAL REWIND PIN INSTRUCTIONS PROVIDER");
        assertThat(names(Source.values())).startsWith("MODEL LOCAL PROVIDER NONE");
        assertThat(names(Context.Status.values())).startsWith("OK DEGRADED OVER_LIMIT");
        assertThat(names(Receipt.Outcome.values())).startsWith("APPLIED DUPLICATE REJECTED DELETED");
        assertThat(names(CompactionRequest.Kind.values())).startsWith("HISTORY BRANCH");
        assertThat(names(References.Kind.values())).startsWith("FILE_CHANGED FILE_READ FILE SYMBOL ID URL");
    }

    private static String names(Enum<?>[] constants) {
        return String.join(" ", Arrays.stream(constants).map(Enum::name).toList());
    }

    /** A session that uses every kind of entry and every optional field. */
    private static Talk sample() {
        Talk talk = new Talk(
                "responses",
                "'context_window': 4000, 'summarizer': 'native', 'max_calls_per_hour': 9,"
                        + " 'keep_tool_outputs': ['plan'], 'summary_instructions': 'Keep dates.', 'expire_when_idle': '7d'",
                Limits.DEFAULT);
        talk.send(
                "{'event_id': 'first', 'model': 'm', 'system': 'Be brief.', 'tools': [{'name': 'run'}], 'metadata': {'k': 'v'},"
                        + " 'usage': {'input_tokens': 90, 'output_tokens': 30}}",
                talk.message("developer", 3),
                talk.user(3),
                Talk.json(
                        "{'type': 'function_call', 'call_id': 'a', 'name': 'watch', 'arguments': 'src/app.py', 'async': true}"));
        talk.send("{'pin': true}", talk.user(3));
        talk.turns(1);
        talk.send("{'type': 'rewind', 'to': 4, 'summarize': true}");
        talk.summarize(talk.request(), "A branch.");
        talk.answer(CompactionResult.compaction(
                talk.turnsUntilRequest(), RawJson.of("{\"type\":\"compaction\",\"encrypted_content\":\"x\"}")));
        talk.append(
                Talk.json("{'type': 'function_call', 'call_id': 'lost', 'name': 'run', 'arguments': '{}'}"),
                Talk.json("{'type': 'function_call', 'call_id': 'b', 'name': 'run', 'arguments': '{}'}"),
                Talk.json(
                        "{'type': 'function_call_output', 'call_id': 'b', 'output': '" + "line ".repeat(3_000) + "'}"));
        talk.append(talk.user(3), Talk.json("{'type': 'function_call_output', 'call_id': 'lost', 'output': 'late'}"));
        talk.fail(Failure.of(Failure.Type.UNAVAILABLE, "down"));
        talk.machine.apply(new Command.Submit(Talk.ID, "{".getBytes(UTF_8), 90, RECEIPT, null), talk.now);
        talk.machine.apply(
                new Command.Submit("gone", Json.bytes(Talk.json("{'system': 'x'}")), 91, null, null), talk.now);
        talk.machine.apply(new Command.Submit("gone", null, 92, null, null), talk.now);
        return talk;
    }

    private static MemoryStore pinned() throws IOException {
        Path file = FOLDER.resolve("store-v1.txt");
        if (Boolean.getBoolean("store.write")) {
            Talk talk = sample();
            List<String> lines = new ArrayList<>();
            entries(talk.store).forEach((key, value) -> lines.add(key + " " + value));
            Files.write(FOLDER.resolve("store-v" + Stored.HEADER.version() + ".txt"), lines);
            Files.write(FOLDER.resolve("store-v" + Stored.HEADER.version() + ".json"), Json.bytes(talk.context()));
        }
        MemoryStore store = new MemoryStore();
        for (String line : Files.readAllLines(file)) {
            int space = line.indexOf(' ');
            store.put(HEX.parseHex(line, 0, space), HEX.parseHex(line, space + 1, line.length()));
        }
        return store;
    }

    private static Map<String, String> entries(MemoryStore store) {
        Map<String, String> entries = new TreeMap<>();
        store.scan(
                new byte[] {0},
                new byte[] {-1},
                (key, value) -> entries.put(HEX.formatHex(key), HEX.formatHex(value)) == null);
        return entries;
    }
}

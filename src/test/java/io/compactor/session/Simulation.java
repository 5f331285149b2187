package io.compactor.session;

import static io.compactor.session.Invariants.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Failure;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.session.Output.Verdict;
import io.compactor.session.RandomTranscript.Kind;
import io.compactor.session.RandomTranscript.Made;
import io.compactor.session.state.PreparedHistories;
import io.compactor.session.store.proto.StoredDraft;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;

/** One session's life, drawn from one seed: a careless agent, an unreliable worker, restarts, and a jumping clock. */
final class Simulation {
    static final String ID = "team/sim";
    private static final Limits LIMITS = new Limits(512 * 1024, 256 * 1024, 1_000, 64);
    static final SessionSettings SETTINGS = new SessionSettings(Policy.DEFAULT, LIMITS, UnreliableWorker.PROFILES);

    /** How often each kind of thing happened, so that a test can tell that the run was not idle. */
    final Map<String, Integer> seen = new TreeMap<>();

    /** A hash of each context so far. */
    final List<Integer> trace = new ArrayList<>();

    /** Whether each request's goal is prepared, as the topology has it done. */
    boolean prepares;

    private final Random random;
    private final Format format;
    private final RandomTranscript transcript;
    private final UnreliableWorker worker;
    private final MemoryStore store = new MemoryStore();
    final SessionReader reader = new SessionReader(store);
    private final List<ObjectNode> sent = new ArrayList<>();
    private final PreparedHistories prepared = new PreparedHistories();
    private SessionMachine machine = new SessionMachine(store, SETTINGS, id -> true, prepared);
    private Shadow shadow = new Shadow();
    private Context context;
    private long now = 1_000_000;
    private long offset;
    private long lastVersion;
    /** The version at which a pause last started a request. */
    private long pausedAt;

    private final Follower follower = new Follower(reader, null);
    private final Follower otherModel = new Follower(reader, "another");

    Simulation(long seed) {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        format = Format.all().get(Math.floorMod(seed, 3));
        transcript = new RandomTranscript(random, format);
        worker = new UnreliableWorker(random, transcript);
    }

    void run(int steps) {
        for (int i = 0; i < steps; i++) {
            step();
        }
        catchUp();
        submit(Json.object().put("type", "delete"), () -> shadow = new Shadow());
        tick(Duration.ofDays(8).toMillis());
        require(
                "Accounted",
                snapshot().isEmpty(),
                () -> "a deleted session leaves " + snapshot().keySet());
    }

    void step() {
        int roll = random.nextInt(1_000);
        if (context == null) {
            append(event().put("format", format.name()).put("model", "a").set("policy", policy()), transcript.next());
        } else if (roll < 540) {
            append(event(), transcript.next());
        } else if (roll < 546) {
            List<Made> burst = new ArrayList<>();
            random.ints(40, 0, 1).forEach(i -> burst.addAll(transcript.next()));
            append(event(), burst);
        } else if (roll < 830) {
            worker.answer(false).ifPresent(this::answer);
        } else if (roll < 900) {
            tick(random.nextInt(10) == 0 ? 3_600_000 : 2_000);
        } else if (roll < 915) {
            repeatOrGarble();
        } else if (roll < 925) {
            machine = new SessionMachine(store, SETTINGS, id -> true, prepared);
        } else if (roll < 998) {
            operate(roll - 925);
        } else {
            submit(event().put("type", "delete"), () -> shadow = new Shadow());
        }
    }

    private void operate(int roll) {
        long seq = 1L + random.nextInt(shadow.items.size());
        if (roll < 10) {
            submit(
                    event().put("type", "compact").put("instructions", random.nextBoolean() ? "Mind the tests." : null),
                    () -> {});
        } else if (roll < 30) {
            long to = random.nextBoolean() ? seq : Math.max(0, shadow.items.size() - random.nextInt(12));
            ObjectNode rewind = event().put("type", "rewind").put("to", to).put("summarize", random.nextBoolean());
            submit(rewind, () -> shadow.head = to);
        } else if (roll < 37) {
            submit(event().put("type", "pin").set("seqs", Json.array().add(seq)), () -> shadow.pinned.add(seq));
        } else if (roll < 45 && !shadow.pinned.isEmpty()) {
            ObjectNode unpin = event().put("type", "unpin").set("seqs", Json.MAPPER.valueToTree(shadow.pinned));
            submit(unpin, () -> {
                shadow.released.addAll(shadow.pinned);
                shadow.pinned.clear();
            });
        } else if (roll < 52) {
            submit(event().set("policy", policy()), () -> {});
        } else if (roll < 58) {
            submit(event().put("system", "You are agent " + random.nextInt(2) + "."), () -> {});
        } else if (roll < 64) {
            submit(event().put("model", random.nextBoolean() ? "a" : "deepseek-b"), () -> {});
        } else if (!format.equals(Format.chat())) {
            Made item = transcript.compaction();
            shadow.writers.put(item.mark(), context.model());
            append(event(), List.of(item));
        }
    }

    private ObjectNode policy() {
        List<String> summarizers =
                List.of("default", "default", "default", "small", "small", "native", "shared", "drop");
        return Json.object()
                .put("context_window", 4_000 + random.nextInt(9_000))
                .put("overhead_tokens", random.nextInt(4) == 0 ? random.nextInt(1_500) : 0)
                .put("compact_threshold", random.nextInt(6) == 0 ? Integer.valueOf(2_000) : null)
                .put("auto_compact", random.nextInt(12) > 0)
                .put("clear_tool_outputs", random.nextInt(4) == 0)
                .<ObjectNode>set(
                        "keep_tool_outputs", random.nextBoolean() ? Json.array().add("read") : null)
                .put("stale_thinking", random.nextInt(5) == 0 ? "keep" : "drop")
                .put("alternate_roles", random.nextInt(4) == 0)
                .put("max_calls_per_hour", random.nextInt(8) == 0 ? Integer.valueOf(5) : null)
                .put("publish_when_idle", random.nextBoolean() ? "10s" : null)
                .put("compact_when_idle", random.nextInt(3) == 0 ? "1s" : null)
                .put("compact_by_cost", random.nextInt(4) == 0)
                .<ObjectNode>set("prices", Json.array().add(3).add(2).add(3))
                .put("summary_clip_tokens", List.of(0, 20, 200).get(random.nextInt(3)))
                .put("summarizer", summarizers.get(random.nextInt(summarizers.size())));
    }

    private ObjectNode event() {
        return Json.object().put("event_id", "e" + offset);
    }

    private void append(ObjectNode event, List<Made> items) {
        items.forEach(item -> event.withArray("items").add(item.json()));
        long generation = context == null ? 0 : context.generation();
        long answered = random.nextInt(10) == 0 ? Math.max(0, generation - 1) : generation;
        boolean pin = random.nextInt(150) == 0;
        event.put("generation", answered).put("pin", pin ? Boolean.TRUE : null);
        boolean reports = context != null && items.get(0).kind() == Kind.RESPONSE && offset / 200 % 2 == 1;
        if (reports) {
            long prompt = (long) (context.tokens() * (0.9 + 0.2 * random.nextDouble()));
            event.putObject("usage").put("input_tokens", prompt).put("output_tokens", random.nextInt(300));
        }
        Context before = context;
        submit(event, () -> {
            shadow.reported |= reports;
            items.stream()
                    .map(item -> shadow.append(item, answered))
                    .filter(seq -> pin)
                    .forEach(shadow.pinned::add);
        });
        new Invariants(shadow, context, false).watermarks(before);
    }

    /** Sends a good event. {@code effect} does to the shadow what the event should do to the session. */
    private void submit(ObjectNode event, Runnable effect) {
        List<Output> outputs = apply(Json.bytes(event));
        Receipt receipt = receipt(outputs);
        require("Accounted", receipt.refusal() == null, () -> receipt.refusal().reason());
        effect.run();
        sent.add(event);
        if (receipt.outcome() == Receipt.Outcome.DELETED) {
            sent.clear();
        }
        checked(outputs);
        if (context != null) {
            require("Accounted", context.version() > lastVersion, () -> "the version did not rise");
            require(
                    "Accounted",
                    context.lastSeq() == shadow.items.size() && context.headSeq() == shadow.head,
                    () -> "seqs");
            lastVersion = context.version();
        }
    }

    private void repeatOrGarble() {
        ObjectNode earlier = sent.get(random.nextInt(sent.size()));
        ObjectNode halfGood = event();
        halfGood.withArray("items")
                .add(transcript.next().get(0).json())
                .addObject()
                .put("role", "nobody");
        int roll = random.nextInt(3);
        Map<String, String> before = snapshot();
        List<Output> outputs =
                apply(roll == 0 ? Json.bytes(earlier) : roll == 1 ? Json.bytes(halfGood) : "{\"it".getBytes(UTF_8));
        Receipt.Outcome expected = roll == 0 ? Receipt.Outcome.DUPLICATE : Receipt.Outcome.REJECTED;
        require(
                "Accounted",
                !outputs.toString().contains(".java:")
                        && outputs.size() == 1
                        && receipt(outputs).outcome() == expected,
                outputs::toString);
        Map<String, String> after = snapshot();
        List.of(before, after).forEach(state -> state.keySet().removeIf(key -> key.startsWith("R")));
        require("Accounted", after.equals(before), () -> "a " + expected + " event changed the store");
    }

    private List<Output> apply(byte[] event) {
        now += 10;
        return machine.apply(new Command.Submit(ID, event, offset++, Receipt.newId(now), null), now);
    }

    private static Receipt receipt(List<Output> outputs) {
        List<Output.Handled> handled = only(Output.Handled.class, outputs);
        require("Accounted", handled.size() == 1, outputs::toString);
        return handled.get(0).receipt();
    }

    private void answer(UnreliableWorker.Answer answer) {
        CompactionRequest request = answer.request();
        CompactionResult result = answer.result();
        Context before = context;
        String summaryBefore = storedSummary();
        List<Output> outputs = machine.apply(new Command.Answer(ID, Json.bytes(result), null), now);
        Verdict verdict = only(Output.Judged.class, outputs).get(0).verdict();
        count(verdict.name());
        if (verdict == Verdict.APPLIED || verdict == Verdict.GAVE_UP) {
            require("One winner", shadow.appliedRequests.add(request.requestId()), () -> "a request took effect twice");
            require("One winner", request.requestId().equals(worker.current), () -> "a superseded request took effect");
            require(
                    "Failure is harmless",
                    verdict == Verdict.GAVE_UP || answer.good(),
                    () -> "a bad answer was applied");
            if (request.kind() == CompactionRequest.Kind.HISTORY && result.compaction() == null) {
                Set<Long> covers = new HashSet<>(shadow.covers.getOrDefault(request.previousSummary(), Set.of()));
                covers.addAll(request.seqs());
                // A summary that the provider refused is left out, with all that it told of.
                String stored = storedSummary();
                if (request.previousSummary() == null && stored.contains("the summarizer refused")) {
                    count("left out");
                    shadow.waived.addAll(shadow.covers.getOrDefault(summaryBefore, Set.of()));
                    shadow.covers.put(stored, covers);
                }
                if (verdict == Verdict.GAVE_UP) {
                    long through = written().getThrough();
                    boolean wholeGoal =
                            result.failure() != null && result.failure().type() == Failure.Type.OVERFLOW;
                    shadow.waived.addAll(covers);
                    shadow.branch().stream()
                            .filter(seq -> wholeGoal && seq <= through)
                            .forEach(shadow.waived::add);
                } else {
                    shadow.covers.put(result.summary(), covers);
                }
            }
        }
        checked(outputs);
        if (before != null && (verdict == Verdict.STALE || verdict == Verdict.FAILED)) {
            String invariant = verdict == Verdict.STALE ? "One winner" : "Failure is harmless";
            require(invariant, context.items().equals(before.items()), () -> "the context changed");
        }
        if (request.kind() == CompactionRequest.Kind.HISTORY && verdict == Verdict.APPLIED) {
            boolean changed = context.generation() != before.generation();
            count(changed ? "last round" : "draft");
            boolean cutAgain = only(Output.Checkpointed.class, outputs).size() > 1;
            require(
                    "Once",
                    !changed || !context.compacting() || cutAgain || result.compaction() != null,
                    () -> "a round that is not the last changed the context");
        }
        require("One winner", (before == null) == (context == null), () -> "a result revived the session");
        require(
                "Accounted",
                before == null || before.version() == context.version(),
                () -> "a result moved the version");
    }

    private String storedSummary() {
        return written().getSummary();
    }

    /** The furthest summary, whether the context shows it or not. */
    private StoredDraft written() {
        return reader.read(
                        ID,
                        log -> log.header().work().hasDraft()
                                ? log.header().work().getDraft()
                                : StoredDraft.newBuilder()
                                        .setThrough(log.checkpoint().history().summarized())
                                        .setSummary(log.checkpoint().history().summary())
                                        .build())
                .orElse(StoredDraft.getDefaultInstance());
    }

    private void tick(long millis) {
        now += millis;
        checked(machine.tick(now, false, () -> true));
    }

    /** With a worker that answers well, every session ends with nothing owed. */
    private void catchUp() {
        for (int i = 0; context != null && context.compacting(); i++) {
            require("No loops", i < 2 * shadow.items.size() + 100, () -> "requests go on with no new events");
            worker.answer(true).ifPresentOrElse(this::answer, () -> tick(100_000_000));
        }
        boolean owed = context != null
                && context.problem() != null
                && context.problem().code().equals("summary_pending");
        require(
                "Never stuck",
                !owed || context.tokens() > context.limit() - 300,
                () -> "a summary is owed and not asked for");
        if (context != null) {
            List<SessionReader.Original> originals = reader.items(ID, null, Integer.MAX_VALUE, false)
                    .orElseThrow()
                    .data();
            require(
                    "Accounted",
                    originals.stream().map(SessionReader.Original::seq).toList().equals(shadow.branch()),
                    () -> "the branch");
            originals.forEach(original -> require(
                    "Clip last",
                    original.item()
                            .tree()
                            .equals(shadow.items.get(original.seq()).json()),
                    () -> "the log changed"));
        }
    }

    private void checked(List<Output> outputs) {
        Context before = context;
        context = reader.context(ID, null).orElse(null);
        only(Output.Handled.class, outputs)
                .forEach(handled -> require("Accounted", handled.receipt().refusal() == null, handled::toString));
        List<Output.Request> requests = only(Output.Request.class, outputs);
        require("One winner", requests.size() <= 1, () -> "two requests at once");
        requests.forEach(request -> checkRequest(request, before));
        only(Output.Window.class, outputs)
                .forEach(window -> require(
                        "Accounted",
                        window.json() == null || window.json().length <= LIMITS.maxValueBytes(),
                        () -> "a window is too large"));
        if (context == null) {
            return;
        }
        trace.add(context.items().hashCode());
        if (prepares && !requests.isEmpty() && reader.prepareGoal(ID, prepared)) {
            count("prepared");
        }
        List<Output.Checkpointed> checkpoints = only(Output.Checkpointed.class, outputs);
        for (Output.Checkpointed checkpoint : checkpoints) {
            count(checkpoint.reason() + "/" + checkpoint.source());
            shadow.began(checkpoint.reason());
        }
        if (context.policy().path("summarizer").asText().equals("drop") && context.checkpoint() != null) {
            long through = context.checkpoint().summarizedThrough();
            shadow.branch().stream().filter(seq -> seq <= through).forEach(shadow.waived::add);
        }
        for (Output.Checkpointed checkpoint : checkpoints) {
            boolean clips = checkpoint.reason() == Reason.EMERGENCY
                    && checkpoint.source() == Source.NONE
                    && context.checkpoint().hiddenThrough() == 0;
            require(
                    "Clip last",
                    !clips || checkpoint.tokensBefore() > context.limit() * 0.7,
                    () -> "clipped with room to spare");
        }
        boolean news = before != null && before.status() != context.status();
        require(
                "Accounted",
                !news || !only(Output.Window.class, outputs).isEmpty(),
                () -> "a status was not published");
        String summary =
                reader.read(ID, log -> log.checkpoint().history().summary()).orElseThrow();
        boolean callsOpen =
                reader.read(ID, log -> !log.header().pairing().open().isEmpty()).orElseThrow();
        new Invariants(shadow, context, callsOpen).check(before, summary);
        if (follower.catchUpWith(context).itemsFrom() > 0) {
            count("followed");
        }
        if (context.items().toString().contains("sealed<")) {
            Context other = reader.context(ID, "another").orElseThrow();
            new Invariants(shadow, other, callsOpen).valid();
            otherModel.catchUpWith(other);
            require(
                    "Opaque stays opaque",
                    !other.items().toString().contains("sealed<"),
                    () -> "another model gets the item");
            boolean excused = !context.policy().path("auto_compact").asBoolean() || !shadow.pinned.isEmpty();
            require("Fits", other.tokens() <= other.limit() || excused, () -> "another model's context is too large");
        }
    }

    private void checkRequest(Output.Request output, Context before) {
        CompactionRequest request = output.request();
        require("Accounted", output.json().length <= LIMITS.maxValueBytes(), () -> "a request is too large");
        boolean unprompted = before != null && !before.compacting() && before.version() == context.version();
        boolean paused = !context.policy().path("compact_when_idle").isNull() && pausedAt != context.version();
        pausedAt = unprompted ? context.version() : pausedAt;
        require("No loops", !unprompted || paused, () -> "a request with no event before it");
        count(request.kind() + (request.context() == null ? "" : " with context"));
        worker.receive(request, shadow);
    }

    private void count(String what) {
        seen.merge(what, 1, Integer::sum);
    }

    private Map<String, String> snapshot() {
        Map<String, String> entries = new TreeMap<>();
        store.scan(new byte[] {0}, new byte[] {-1}, (key, value) -> {
            entries.put((char) key[0] + Arrays.toString(key), value.length + "/" + Arrays.hashCode(value));
            return true;
        });
        return entries;
    }

    private static <T> List<T> only(Class<T> type, List<Output> outputs) {
        return outputs.stream().filter(type::isInstance).map(type::cast).toList();
    }
}

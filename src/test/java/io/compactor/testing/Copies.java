package io.compactor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.client.OwnedSessions;
import io.compactor.client.copy.Fork;
import io.compactor.client.copy.ForkRequest;
import io.compactor.client.copy.Import;
import io.compactor.concurrent.Futures;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Page;
import io.compactor.records.Source;
import io.compactor.session.MemorySessions;
import io.compactor.session.Receipt;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.session.SessionReader;
import io.compactor.session.SessionSettings;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** Sessions in memory that can be forked, with a place to make each command of a copy go wrong. */
public final class Copies implements SessionClient {
    public final MemorySessions memory;
    /** Parents that live in another store. */
    public final Map<String, SessionReader> elsewhere = new HashMap<>();

    public Function<Supplier<CompletableFuture<Receipt>>, CompletableFuture<Receipt>> aroundCommand = Supplier::get;
    public Duration patience = Duration.ZERO;
    public long now = 1_000_000;
    private final SessionSettings settings;
    private final SessionClient own;

    public Copies(SessionSettings settings) {
        this.settings = settings;
        this.memory = new MemorySessions(settings, () -> now);
        this.own = new OwnedSessions(memory, null);
    }

    /** JSON with single quotes for double ones. */
    public static JsonNode json(String text) {
        return Json.tree(text.replace('\'', '"').getBytes(UTF_8));
    }

    public ObjectNode fork(String parent, String body) {
        Import.Means means = new Import.Means(this, settings.limits(), Runnable::run, patience, policy -> policy);
        return Futures.join(Fork.run(means, parent, ForkRequest.read(Json.bytes(json(body)))));
    }

    public Receipt send(String id, String event, JsonNode... items) {
        ObjectNode body = (ObjectNode) json(event);
        List.of(items).forEach(item -> body.withArray("items").add(item));
        return send(id, Json.bytes(body));
    }

    public Receipt send(String id, byte[] event) {
        return Futures.join(own.submit(id, event, Duration.ZERO));
    }

    /** Answers every request, and returns how many there were. */
    public int summarize(String id) {
        int count = 0;
        for (Optional<CompactionRequest> out = memory.takeRequest(id); out.isPresent(); out = memory.takeRequest(id)) {
            memory.answer(
                    id,
                    CompactionResult.summary(
                            out.get(), "Summary to " + out.get().range().to() + ".", Source.MODEL));
            count++;
        }
        return count;
    }

    public boolean exists(String id) {
        return memory.read(id, reader -> reader.state(id)).isPresent();
    }

    /** The context, which its provider accepts. */
    public Context context(String id) {
        Context context = memory.read(id, reader -> reader.context(id, null)).orElseThrow();
        List<JsonNode> items = context.items().stream().map(RawJson::tree).toList();
        assertThat(WireRules.violations(context.format().name(), items)).as(id).isEmpty();
        return context;
    }

    public List<SessionReader.Original> originals(String id) {
        return memory.read(id, reader -> originals(reader, id, true));
    }

    public static List<SessionReader.Original> originals(SessionReader reader, String id, boolean allBranches) {
        List<SessionReader.Original> all = new ArrayList<>();
        Page<SessionReader.Original> page;
        do {
            page = reader.items(
                            id, all.isEmpty() ? null : all.get(all.size() - 1).seq(), 1000, false, allBranches)
                    .orElseThrow();
            all.addAll(page.data());
        } while (page.hasMore());
        return all;
    }

    @Override
    public CompletableFuture<Receipt> submit(String id, byte[] event, Duration timeout) {
        return aroundCommand.apply(() -> own.submit(id, event, timeout));
    }

    @Override
    public <T> CompletableFuture<Optional<T>> read(String id, SessionQuery<T> query) {
        return elsewhere.containsKey(id)
                ? CompletableFuture.completedFuture(query.reading().apply(elsewhere.get(id), id))
                : own.read(id, query);
    }

    @Override
    public CompletableFuture<Boolean> settled(String id, Duration timeout) {
        return own.settled(id, timeout);
    }

    @Override
    public CompletableFuture<Page<Context>> list(String prefix, String after, int limit) {
        return own.list(prefix, after, limit);
    }
}

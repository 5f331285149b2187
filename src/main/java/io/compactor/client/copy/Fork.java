package io.compactor.client.copy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.records.Refusal;
import io.compactor.session.SessionQuery;
import io.compactor.session.copy.ExportCursor;
import io.compactor.session.copy.Line;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.convert.Dropped;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The lines of a parent session, with the changes that a fork asks for. */
@Internal
public final class Fork implements Import.Source {
    private final Import.Means means;
    private final String parent;
    private final ForkRequest request;
    private ExportCursor cursor;
    private @Nullable Conversion conversion;

    private Fork(Import.Means means, String parent, ForkRequest request) {
        this.means = means;
        this.parent = parent;
        this.request = request;
        this.cursor = ExportCursor.start(request.at(), request.format());
    }

    /** Completes like {@link Import#run}. */
    public static CompletableFuture<ObjectNode> run(Import.Means means, String parent, ForkRequest request) {
        return Import.run(means, request.to(), request.eventId(), new Fork(means, parent, request));
    }

    @Override
    public String requestHash() {
        return UUID.nameUUIDFromBytes(Json.bytes(
                        Arrays.asList(parent, request.at(), request.format(), request.policy(), request.model())))
                .toString();
    }

    @Override
    public CompletableFuture<Boolean> next(Consumer<Line> lines) {
        return means.patiently(() -> means.sessions().read(parent, SessionQuery.export(cursor)))
                .thenApplyAsync(
                        found -> {
                            var page = found.orElseThrow(
                                    () -> new Refusal(Refusal.Code.SESSION_NOT_FOUND, "the session does not exist"));
                            page.lines().forEach(line -> pass(line, lines));
                            cursor = Objects.requireNonNullElse(page.next(), cursor);
                            return page.next() != null;
                        },
                        means.threads());
    }

    @Override
    public List<Dropped> dropped() {
        return conversion == null ? List.of() : conversion.dropped();
    }

    private void pass(Line line, Consumer<Line> lines) {
        if (line.export() != null) {
            lines.accept(first(line));
        } else if (conversion != null) {
            conversion.add(line).forEach(lines);
        } else {
            lines.accept(line);
        }
    }

    /** What was learnt of one model's count of tokens says nothing of another's. */
    private Line first(Line line) {
        Format from = Objects.requireNonNull(line.format());
        Format format = Objects.requireNonNullElse(request.format(), from);
        if (!format.equals(from)) {
            conversion = new Conversion(from, format, means.limits());
        }
        String model = request.model() != null || conversion != null ? request.model() : line.model();
        boolean countsAlike = conversion == null
                && Objects.equals(model, line.model())
                && !request.policy().has("overhead_tokens");
        JsonNode policy = ((ObjectNode) Objects.requireNonNull(line.policy())).setAll(request.policy());
        return Line.first(format, policy, line.metadata(), model, countsAlike ? line.measure() : null);
    }
}

package io.compactor.session.query;

import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.records.EventReader;
import io.compactor.session.query.FollowedViews.Followed;
import io.compactor.session.state.Header;
import io.compactor.session.state.History;
import io.compactor.session.state.PromptPart;
import io.compactor.session.state.StoredLog;
import io.compactor.session.state.ViewBuilder;
import io.compactor.session.store.Stored;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.View;
import java.time.Instant;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Renders a session's context from its header and its current checkpoint. It decides nothing. */
@Internal
public final class Contexts {
    private final StoredLog log;
    private final Header header;
    private final Format format;

    public Contexts(StoredLog log) {
        this.log = log;
        this.header = log.header();
        this.format = header.format();
    }

    /** The whole context, for the session's own model or for {@code model}. */
    public Context whole(@Nullable String model) {
        return withItems(isForeign(model), built(isForeign(model)), null);
    }

    /** The same without the items that came with the cursor {@code since}, if the context still starts with them. */
    public Context since(String since, @Nullable String model, FollowedViews views) {
        boolean foreign = isForeign(model);
        Followed followed = views.take(log, foreign, since);
        if (followed == null || !new ViewBuilder(log).extend(followed.view(), followed.lastSeq(), foreign)) {
            followed = built(foreign);
        }
        Context context = withItems(foreign, followed, since);
        views.keep(log, foreign, followed);
        return context;
    }

    /** The context without {@code system}, {@code tools} and its items. */
    public Context state(boolean withSummary) {
        return document(
                header.tokens(), withSummary ? log.checkpoint().history().prose() : "", null);
    }

    /** Whether the checkpoint is a provider's item that {@code model} cannot read. */
    private boolean isForeign(@Nullable String model) {
        History.ProviderItem providerItem = log.checkpoint().history().providerItem();
        return providerItem != null && model != null && !model.equals(providerItem.model());
    }

    private Followed built(boolean foreign) {
        return new Followed(
                new ViewBuilder(log).view(foreign, Long.MAX_VALUE),
                new ContextCursor(log.sessionId(), header),
                header.counts().getLastSeq());
    }

    private record Items(List<RawJson> json, List<@Nullable Long> seqs, int from, String cursor) {}

    private Context withItems(boolean foreign, Followed followed, @Nullable String since) {
        View view = followed.view();
        int known = followed.cursor().advance(view, since);
        int size = view.items().size();
        return document(
                header.tokens() + (foreign ? header.otherModelsExtra() : 0),
                log.checkpoint().history().prose(),
                new Items(
                        view.items().subList(known, size),
                        view.seqs().subList(known, size),
                        followed.cursor().count() - (size - known),
                        followed.cursor().text()));
    }

    private Context document(long tokens, String summary, @Nullable Items items) {
        return new Context(
                EventReader.SCHEMA_VERSION,
                log.sessionId(),
                format,
                header.activity().getVersion(),
                header.generation().getNumber(),
                header.counts().getLastSeq(),
                header.counts().getHeadSeq(),
                header.activity().hasLastEventId() ? header.activity().getLastEventId() : null,
                tokens,
                header.policy().limit(),
                header.status(),
                Stored.problem(header.activity().getProblem()),
                header.work().hasPending(),
                header.generation().getNumber() == 0 ? null : log.checkpoint().describe(summary, null),
                header.model(),
                new TreeMap<>(header.setup().getMetadataMap()),
                header.policy().effective(),
                Instant.ofEpochMilli(header.activity().getUpdatedAt()).toString(),
                items == null ? null : log.prompt(PromptPart.SYSTEM),
                items == null ? null : log.prompt(PromptPart.TOOLS),
                items == null ? null : items.json(),
                items == null ? null : items.seqs(),
                null,
                items == null ? null : items.cursor(),
                items == null ? null : items.from());
    }

    /** The context for {@code compacted-windows}, or a link to it if it does not fit one record. */
    public byte[] window() {
        int most = log.limits().maxValueBytes();
        Context context = header.size().bytes() > 2L * most ? state(true).asLink() : whole(null);
        byte[] json = Json.bytes(context);
        return json.length > most ? Json.bytes(context.asLink()) : json;
    }
}

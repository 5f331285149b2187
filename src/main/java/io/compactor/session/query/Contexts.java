package io.compactor.session.query;

import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.records.EventReader;
import io.compactor.session.state.Header;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.session.state.PromptPart;
import io.compactor.session.state.ViewBuilder;
import io.compactor.session.store.Stored;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.View;
import java.time.Instant;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Renders a session's context from its header and its current checkpoint. It decides nothing. */
@Internal
public final class Contexts {
    private final Log log;
    private final Header header;
    private final Format format;

    public Contexts(Log log) {
        this.log = log;
        this.header = log.header();
        this.format = header.format();
    }

    /** The whole context, for the session's own model or for {@code model}. */
    public Context whole(@Nullable String model) {
        History.ProviderItem providerItem = log.checkpoint().history().providerItem();
        boolean foreign = providerItem != null && model != null && !model.equals(providerItem.model());
        long tokens = header.tokens() + (foreign ? header.otherModelsExtra() : 0);
        View view = new ViewBuilder(log).view(foreign ? null : providerItem, foreign, Long.MAX_VALUE);
        return document(tokens, log.checkpoint().history().prose(), view);
    }

    /** The context without {@code system}, {@code tools} and its items. */
    public Context state(boolean withSummary) {
        return document(
                header.tokens(), withSummary ? log.checkpoint().history().prose() : "", null);
    }

    private Context document(long tokens, String summary, @Nullable View view) {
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
                view == null ? null : log.prompt(PromptPart.SYSTEM),
                view == null ? null : log.prompt(PromptPart.TOOLS),
                view == null ? null : view.items(),
                view == null ? null : view.seqs(),
                null,
                view == null
                        ? null
                        : ContextCursor.of(
                                log.sessionId(),
                                header.setup().getIncarnation(),
                                header.generation().getNumber(),
                                view.items(),
                                view.seqs()),
                view == null ? null : 0);
    }

    /** The context for {@code compacted-windows}, or a link to it if it does not fit one record. */
    public byte[] window() {
        int most = log.limits().maxValueBytes();
        Context context = header.size().bytes() > 2L * most ? state(true).asLink() : whole(null);
        byte[] json = Json.bytes(context);
        return json.length > most ? Json.bytes(context.asLink()) : json;
    }
}

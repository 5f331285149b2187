package io.compactor.session;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.session.rounds.ListCompaction;
import io.compactor.session.state.Appender;
import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import java.util.List;
import java.util.Optional;

/** @deprecated One compaction of a list of items. {@link LocalSession} compacts a conversation in memory. */
@Deprecated
public final class DirectCompaction {
    private final ListCompaction list;

    public record Terms(Format format, String model, String summarizer, long threshold, long overheadTokens) {}

    public record Result(List<RawJson> kept, CheckpointMessage message, int tailStart, long tokens) {}

    public static final class Failed extends RuntimeException {
        private static final long serialVersionUID = 1;
        private final boolean lasting;

        Failed(String message, boolean lasting) {
            super(message, null, false, false);
            this.lasting = lasting;
        }

        public boolean isLasting() {
            return lasting;
        }
    }

    public DirectCompaction(String id, SessionSettings settings, Terms terms, List<RawJson> items, long nowMillis) {
        List<JsonNode> trees = items.stream().map(RawJson::tree).toList();
        list = new ListCompaction(
                id,
                settings,
                new ListCompaction.Terms(
                        terms.format(), terms.model(), terms.summarizer(), terms.threshold(), terms.overheadTokens()),
                Appender.read(terms.format(), items, trees, "items", "the session's"),
                trees,
                nowMillis);
    }

    public long tokens() {
        return list.tokens();
    }

    public int summaryTokens() {
        return list.summaryTokens();
    }

    public int firstCutAt(long tokens) {
        return list.firstCutAt(tokens);
    }

    public void planAll() {
        list.planAll();
    }

    public boolean planWithTail() {
        return list.planWithTail();
    }

    public Optional<CompactionRequest> nextRequest() {
        return list.nextRequest();
    }

    public void answer(CompactionResult result) {
        list.answer(result).ifPresent(failed -> {
            throw new Failed(failed.reason(), failed.lasting());
        });
    }

    public Result result() {
        return of(list.result());
    }

    public Result resultWith(int count, String summary) {
        return of(list.resultWith(count, summary));
    }

    private static Result of(ListCompaction.Result result) {
        return new Result(result.kept(), result.message(), result.tailStart(), result.tokens());
    }
}

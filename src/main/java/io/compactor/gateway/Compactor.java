package io.compactor.gateway;

import static java.util.Objects.requireNonNullElse;

import io.compactor.gateway.wire.CompactionItem;
import io.compactor.gateway.wire.CompactionItem.Origin;
import io.compactor.gateway.wire.Ids;
import io.compactor.gateway.wire.InputItem;
import io.compactor.gateway.wire.OpenAiError;
import io.compactor.gateway.wire.ResponsesRequest;
import io.compactor.provider.Summarizers;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Refusal;
import io.compactor.session.SessionSettings;
import io.compactor.session.rounds.ListCompaction;
import io.compactor.summary.SummarizerProfile;
import io.compactor.transcript.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Compacts a conversation while its client waits. Thread-safe. */
record Compactor(
        SessionSettings settings,
        Supplier<Summarizers> summarizers,
        Consumer<CompactionResult> costs,
        @Nullable CompactAhead ahead,
        GatewayMetrics metrics) {
    /** How long a client waits for a summarizer that is backing off from a rate limit. */
    private static final Duration LONGEST_BACK_OFF = Duration.ofSeconds(5);

    /** Lets the summarizer's own timeout, with its better message, come first. */
    private static final Duration MARGIN = Duration.ofSeconds(5);

    /** An item, and what its summary cost this request. */
    record Compaction(CompactionItem item, Usage usage) {}

    /** Readies a conversation for {@link #all}. Throws {@link OpenAiError} if it cannot be compacted. */
    ListCompaction checked(Conversation conversation) {
        ListCompaction list;
        try {
            list = conversation.compaction(settings);
        } catch (Refusal e) {
            throw badInput(e.reason());
        }
        if (conversation.items().stream().anyMatch(InputItem::isReference)) {
            throw badInput("An item_reference cannot be compacted; send the item itself.");
        }
        if (conversation.items().stream().noneMatch(InputItem::isMeaningful)) {
            throw badInput("The input holds nothing to compact.");
        }
        return list;
    }

    /** Compacts the whole conversation, whatever its size. */
    Compaction all(Origin origin, Conversation conversation, ListCompaction list, Exchange client) {
        Optional<ListCompaction.Result> ready = origin == Origin.TRIGGER ? ready(conversation, list) : Optional.empty();
        list.planAll();
        return compact(origin, conversation, list, ready, client);
    }

    /** Readies a conversation for {@link #aboveThreshold}; empty if it is malformed. */
    Optional<ListCompaction> readable(Conversation conversation) {
        try {
            return Optional.of(conversation.compaction(settings));
        } catch (Refusal | OpenAiError malformed) {
            // The upstream may accept what we cannot read, and otherwise has the better error.
            metrics.unreadable();
            return Optional.empty();
        }
    }

    /** Compacts all but a tail, if the conversation is above its threshold and that would help. */
    Optional<Compaction> aboveThreshold(Conversation conversation, ListCompaction list, Exchange client) {
        if (list.tokens() <= conversation.threshold()) {
            passing(conversation);
            return Optional.empty();
        }
        Optional<ListCompaction.Result> ready = ready(conversation, list)
                .filter(result -> result.tailStart() < conversation.items().size());
        return ready.isPresent() || list.planWithTail()
                ? Optional.of(compact(Origin.THRESHOLD, conversation, list, ready, client))
                : Optional.empty();
    }

    /** Takes note of a conversation that goes upstream as it is. */
    void passing(Conversation conversation) {
        if (ahead != null) {
            ahead.consider(conversation);
        }
    }

    private Optional<ListCompaction.Result> ready(Conversation conversation, ListCompaction list) {
        return ahead == null ? Optional.empty() : ahead.find(conversation, list);
    }

    private Compaction compact(
            Origin origin,
            Conversation conversation,
            ListCompaction list,
            Optional<ListCompaction.Result> ready,
            Exchange client) {
        long started = System.nanoTime();
        String outcome = "failed";
        try {
            Usage usage = ready.isPresent() ? Usage.NONE : summarize(conversation, list, client);
            CompactionItem item = CompactionItem.of(origin, ready.orElseGet(list::result), conversation.items());
            outcome = ready.isPresent() ? "ahead" : "summarized";
            return new Compaction(item, usage);
        } catch (Exchange.ClientLeft e) {
            outcome = "abandoned";
            throw e;
        } finally {
            metrics.compaction(origin, outcome, System.nanoTime() - started);
        }
    }

    private Usage summarize(Conversation conversation, ListCompaction list, Exchange client) {
        String id = conversation.sessions().idOf(Ids.fresh("summaries/"));
        Usage usage = Usage.NONE;
        for (Optional<CompactionRequest> next = list.nextRequest(); next.isPresent(); next = list.nextRequest()) {
            Instant started = Instant.now();
            CompactionResult result = ask(next.get(), client);
            costs.accept(costOf(result, id).withTimes(started, Instant.now()));
            usage = usage.plus(requireNonNullElse(result.usage(), Usage.NONE));
            list.answer(result).ifPresent(failed -> {
                throw new OpenAiError(
                        502, "upstream_error", null, "The summary failed: " + failed.reason(), failed.lasting());
            });
        }
        return usage;
    }

    /** The result without what the model wrote, since these routes keep no log. No session has {@code id}. */
    private static CompactionResult costOf(CompactionResult result, String id) {
        return new CompactionResult(
                result.schemaVersion(),
                id,
                result.requestId(),
                result.attempt(),
                result.failure() == null ? "" : null,
                null,
                result.failure(),
                result.source(),
                result.model(),
                result.usage(),
                null,
                null,
                null,
                result.fallbackFor());
    }

    private CompactionResult ask(CompactionRequest request, Exchange client) {
        Summarizers models = models();
        long deadline = System.nanoTime() + LONGEST_BACK_OFF.toNanos();
        while (models.capacity(request.summarizer()) == 0) {
            if (System.nanoTime() - deadline >= 0) {
                throw OpenAiError.upstream("The summary failed: the summarizer is rate limited.");
            }
            client.pause();
        }
        Duration timeout = settings.summarizers()
                .getOrDefault(request.summarizer(), SummarizerProfile.LOCAL)
                .timeout();
        try {
            return client.await(models.summarizeNow(request), timeout.plus(MARGIN));
        } catch (TimeoutException e) {
            throw OpenAiError.upstream("The summary failed: the summarizer did not answer within its timeout.");
        } catch (ExecutionException e) {
            throw new IllegalStateException("a summarizer threw instead of reporting a failure", e);
        }
    }

    private Summarizers models() {
        try {
            return summarizers.get();
        } catch (IllegalArgumentException e) {
            throw OpenAiError.notConfigured("This instance cannot call the summarizers: " + e.getMessage());
        }
    }

    private static OpenAiError badInput(String reason) {
        return OpenAiError.invalid("invalid_value", ResponsesRequest.INPUT, reason);
    }
}

package io.compactor.gateway;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.compactor.gateway.wire.Ids;
import io.compactor.gateway.wire.InputItem;
import io.compactor.gateway.wire.OpenAiError;
import io.compactor.records.Context;
import io.compactor.records.Event;
import io.compactor.records.Refusal;
import io.compactor.records.Source;
import io.compactor.session.SessionSettings;
import io.compactor.session.rounds.ListCompaction;
import io.compactor.summary.SummarizerProfile;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has the pipeline summarize the start of a conversation before the summary is needed. Where that prefix ends depends
 * only on the prefix, so any instance finds its summary again from a later, longer request. Thread-safe.
 */
final class CompactAhead implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CompactAhead.class);

    /** The prefix ends at the first cut past this share of the threshold. */
    private static final int START_PERCENT = 80;

    /** Instructions and tools that fill more of the threshold than this leave too little to be worth a summary. */
    private static final int MOST_OVERHEAD_PERCENT = 70;

    private static final Duration LIFETIME = Duration.ofHours(2);
    private static final Duration RESEND_AFTER = Duration.ofMinutes(10);
    private static final int REMEMBERED = 10_000;
    private static final int WAITING = 8;

    private final SessionSettings settings;
    private final GatewayMetrics metrics;
    private final ThreadPoolExecutor background;

    /** The prefixes that were sent lately. It only saves work: the events are idempotent. */
    private final Cache<String, Boolean> sent = Caffeine.newBuilder()
            .maximumSize(REMEMBERED)
            .expireAfterWrite(RESEND_AFTER)
            .build();

    /** The first {@code count} items, of which the session holds those that a summarizer can read. */
    private record Prefix(int count, List<RawJson> readable, String name) {}

    CompactAhead(SessionSettings settings, GatewayMetrics metrics, ThreadFactory threads) {
        this.settings = settings;
        this.metrics = metrics;
        this.background = new ThreadPoolExecutor(
                2,
                2,
                0,
                TimeUnit.SECONDS,
                new ArrayBlockingQueue<>(WAITING),
                threads,
                (task, pool) -> metrics.ahead("skipped"));
    }

    /** Starts a summary if the conversation is near its threshold. Returns at once, and never fails. */
    void consider(Conversation conversation) {
        background.execute(() -> {
            try {
                ListCompaction list = conversation.compaction(settings);
                prefix(conversation, list).ifPresent(prefix -> start(conversation, prefix, list.summaryTokens()));
            } catch (Refusal | OpenAiError e) {
                metrics.ahead("failed");
                LOG.debug("A summary could not be started ahead: {}", e.getMessage());
            }
        });
    }

    /** The window from a summary that is ready, if the conversation still starts with what that covers. */
    Optional<ListCompaction.Result> find(Conversation conversation, ListCompaction list) {
        Optional<ListCompaction.Result> found = prefix(conversation, list)
                .flatMap(prefix -> summary(conversation, prefix).map(text -> list.resultWith(prefix.count(), text)))
                .filter(result -> result.tokens() < conversation.threshold() * START_PERCENT / 100);
        metrics.ahead(found.isPresent() ? "used" : "missed");
        return found;
    }

    private Optional<Prefix> prefix(Conversation conversation, ListCompaction list) {
        long threshold = Math.min(Integer.MAX_VALUE, conversation.threshold());
        String summarizer = conversation.summarizer(settings);
        SummarizerProfile profile = settings.summarizers().get(summarizer);
        int count = list.firstCutAt(threshold * START_PERCENT / 100);
        // The built-in summarizers make nobody wait, and the provider-side kinds write no text in the pipeline.
        if (count == 0
                || profile == null
                || profile.input() == SummarizerProfile.Input.CONTEXT_TO_CUT
                || conversation.request().overheadTokens() > threshold * MOST_OVERHEAD_PERCENT / 100) {
            return Optional.empty();
        }
        List<InputItem> items = conversation.items().subList(0, count);
        List<byte[]> identity = new ArrayList<>();
        identity.add(Json.bytes(List.of(summarizer, conversation.request().model(), threshold)));
        items.forEach(item -> identity.add(Json.bytes(item.withoutBookkeeping())));
        List<InputItem> readable =
                items.stream().filter(item -> item.role() != Role.COMPACTION).toList();
        return Optional.of(new Prefix(count, InputItem.raw(readable), "ahead/" + Ids.hash(identity)));
    }

    private void start(Conversation conversation, Prefix prefix, int summaryTokens) {
        String id = conversation.sessions().idOf(prefix.name());
        if (sent.asMap().putIfAbsent(id, true) != null) {
            return;
        }
        try {
            send(conversation, prefix, summaryTokens);
            metrics.ahead("started");
        } catch (OpenAiError e) {
            if (!e.lasting) {
                sent.invalidate(id);
            }
            throw e;
        }
    }

    private void send(Conversation conversation, Prefix prefix, int summaryTokens) {
        ObjectNode policy = GatewaySessions.passivePolicy(LIFETIME)
                .put("keep_recent_tokens", 0)
                .put("keep_user_tokens", 0)
                .put("reference_tokens", 0)
                .put("summary_max_tokens", summaryTokens);
        if (conversation.namedSummarizer() != null) {
            policy.put("summarizer", conversation.namedSummarizer());
        }
        // A session keeps its last group out of the summary, so one more must follow the prefix.
        List<RawJson> items = new ArrayList<>(prefix.readable());
        items.add(
                InputItem.userMessage("[compactor: the conversation continues]").json());
        Event.Builder event = Event.builder(Event.Type.APPEND)
                .policy(policy)
                .field("model", conversation.request().model());
        conversation.sessions().append(prefix.name(), "items-", event, items);
        conversation
                .sessions()
                .submit(prefix.name(), Event.builder(Event.Type.COMPACT).eventId("compact"));
    }

    /** The summary of the whole prefix, if a model wrote every round of it. */
    private static Optional<String> summary(Conversation conversation, Prefix prefix) {
        List<Context.Checkpoint> checkpoints;
        try {
            checkpoints = conversation.sessions().checkpoints(prefix.name());
        } catch (OpenAiError unreachable) {
            return Optional.empty();
        }
        return checkpoints.stream()
                .reduce((earlier, later) -> later)
                .filter(last -> last.summarizedThrough() == prefix.readable().size())
                .filter(last -> checkpoints.stream().allMatch(one -> one.source() == Source.MODEL))
                .map(Context.Checkpoint::summary);
    }

    @Override
    public void close() {
        background.shutdownNow();
    }
}

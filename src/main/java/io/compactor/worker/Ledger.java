package io.compactor.worker;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/** What the worker knows of one partition: how far it has read, what is finished, and what it must read again. */
final class Ledger {
    /** A record's offset, with the transaction markers and aborted records just before it. */
    record Span(long first, long last) {}

    private final FinishedOffsets offsets;
    private final Map<String, Job> newestOfSession = new HashMap<>();
    private final TreeMap<Long, Job> wanted = new TreeMap<>();
    /** The first offset that has not been seen. */
    private long head;
    /** Where the consumer is. It is behind {@link #head} while it fetches wanted requests. */
    private long cursor;

    Ledger(@Nullable OffsetAndMetadata committed) {
        offsets = committed == null ? new FinishedOffsets() : FinishedOffsets.of(committed);
        head = offsets.firstOpenFrom(0);
        cursor = head;
    }

    long cursor() {
        return cursor;
    }

    boolean isNew(long offset) {
        return offset >= head;
    }

    /** Takes note of a new record. Empty if an earlier owner of the partition finished it. */
    Optional<Span> claim(long offset) {
        Span span = new Span(head, offset);
        boolean finished = offsets.firstOpenFrom(offset) > offset;
        if (finished) {
            finish(span);
        }
        head = offsets.firstOpenFrom(offset + 1);
        return finished ? Optional.empty() : Optional.of(span);
    }

    /** The consumer has delivered all that exists before {@code position}. Gives the wanted jobs that it never met. */
    List<Job> reach(long position) {
        SortedMap<Long, Job> passed = wanted.subMap(cursor, position);
        List<Job> gone = new ArrayList<>(passed.values());
        passed.clear();
        cursor = position;
        if (position > head) {
            offsets.finish(head, position);
            head = offsets.firstOpenFrom(position);
        }
        return gone;
    }

    void want(Job job) {
        wanted.put(job.offset, job);
    }

    Optional<Job> takeWanted(long offset) {
        return Optional.ofNullable(wanted.remove(offset));
    }

    /** Moves the cursor to the oldest wanted request or, failing that, to the head. */
    long aim(boolean mayGoBack) {
        Long first = mayGoBack ? wanted.ceilingKey(0L) : wanted.ceilingKey(cursor);
        cursor = first == null ? head : first;
        return cursor;
    }

    boolean isAtHead() {
        return cursor == head;
    }

    Optional<Job> newestOf(String sessionId) {
        return Optional.ofNullable(newestOfSession.get(sessionId));
    }

    void open(Job job) {
        newestOfSession.put(job.envelope.sessionId(), job);
    }

    void finish(Job job) {
        newestOfSession.remove(job.envelope.sessionId(), job);
        wanted.remove(job.offset);
        job.spans().forEach(this::finish);
    }

    void finish(Span span) {
        offsets.finish(span.first(), span.last() + 1);
    }

    OffsetAndMetadata commit(int metadataChars) {
        return offsets.commit(metadataChars);
    }
}

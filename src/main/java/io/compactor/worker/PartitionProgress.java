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
final class PartitionProgress {
    /** A record's offset, with the transaction markers and aborted records just before it. */
    record Span(long first, long last) {}

    private final FinishedOffsets offsets;
    private final Map<String, Job> newestOfSession = new HashMap<>();
    private final TreeMap<Long, Job> rereading = new TreeMap<>();
    /** The first offset that has not been seen. */
    private long head;
    /** The consumer's position. It is behind {@link #head} while the consumer reads parked requests again. */
    private long cursor;

    PartitionProgress(@Nullable OffsetAndMetadata committed) {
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
    Optional<Span> takeNew(long offset) {
        Span span = new Span(head, offset);
        boolean finished = offsets.firstOpenFrom(offset) > offset;
        if (finished) {
            finish(span);
        }
        head = offsets.firstOpenFrom(offset + 1);
        return finished ? Optional.empty() : Optional.of(span);
    }

    /** Notes that the consumer has reached {@code position}. Returns the jobs to read again that it never met. */
    List<Job> advanceTo(long position) {
        SortedMap<Long, Job> passed = rereading.subMap(cursor, position);
        List<Job> gone = new ArrayList<>(passed.values());
        passed.clear();
        cursor = position;
        if (position > head) {
            offsets.finish(head, position);
            head = offsets.firstOpenFrom(position);
        }
        return gone;
    }

    void readAgain(Job job) {
        rereading.put(job.offset, job);
    }

    Optional<Job> takeReread(long offset) {
        return Optional.ofNullable(rereading.remove(offset));
    }

    /** Moves the cursor to the oldest request to read again or, if there is none, to the head. */
    long moveCursor(boolean mayGoBack) {
        Long first = mayGoBack ? rereading.ceilingKey(0L) : rereading.ceilingKey(cursor);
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
        rereading.remove(job.offset);
        job.spans.forEach(this::finish);
    }

    void finish(Span span) {
        offsets.finish(span.first(), span.last() + 1);
    }

    OffsetAndMetadata commit(int metadataChars) {
        return offsets.commit(metadataChars);
    }
}

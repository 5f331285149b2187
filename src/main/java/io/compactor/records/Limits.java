package io.compactor.records;

import io.compactor.Internal;

/**
 * Size limits. All that concern bytes follow from {@code maxRecordBytes}, which the topics must allow.
 *
 * @param maxEventBytes is lowered to what a record can carry
 */
public record Limits(int maxRecordBytes, int maxEventBytes, int maxEventItems, int maxJsonDepth) {
    private static final int MIB = 1024 * 1024;
    private static final int SMALLEST_RECORD = 512 * 1024;
    /** What a record needs beside its value: key, headers and framing. */
    private static final int ENVELOPE = 8 * 1024;

    public static final Limits DEFAULT = new Limits(9 * MIB, 8 * MIB, 10_000, 256);

    public Limits {
        if (maxRecordBytes < SMALLEST_RECORD) {
            throw new IllegalArgumentException("max_record_bytes must be at least " + SMALLEST_RECORD);
        }
        if (maxEventBytes < 1 || maxEventItems < 1) {
            throw new IllegalArgumentException("max_event_bytes and max_event_items must be at least 1");
        }
        if (maxJsonDepth < 8 || maxJsonDepth > 900) {
            throw new IllegalArgumentException("max_json_depth must be from 8 to 900");
        }
        maxEventBytes = Math.min(maxEventBytes, maxRecordBytes - 2 * ENVELOPE);
    }

    /** The largest value of any record or store entry that the service writes. */
    public int maxValueBytes() {
        return maxRecordBytes - ENVELOPE;
    }

    /** The bytes of items that fit one window or request beside its other fields. */
    public int maxContextBytes() {
        return maxValueBytes() / 5 * 4;
    }

    /** The most bytes of a session's items that one command or query holds. No larger context is built. */
    @Internal
    public long maxViewBytes() {
        return 4L * maxRecordBytes;
    }

    /** How much of a refused record is copied, as base64, to {@code rejected-events}. */
    public int maxRejectedBytes() {
        return Math.min(64 * 1024, maxValueBytes() / 2);
    }
}

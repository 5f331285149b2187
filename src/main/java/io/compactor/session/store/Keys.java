package io.compactor.session.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.Internal;
import io.compactor.session.store.proto.StoredConversation;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;

/**
 * The keys of the store. Each starts with a letter for its kind. What belongs to a session then has its length-prefixed
 * id and its incarnation, so that a deleted session is purged without touching its successor. What is swept has a time.
 */
@Internal
public final class Keys {
    public static final byte HEADER = 'H';
    /** Sessions that are not {@code ok} or have a request out, so that gauges need not scan them all. */
    public static final byte BACKLOG = 'B';

    public static final byte CHECKPOINT = 'c';
    public static final byte EVENT = 'e';
    public static final byte ITEM = 'i';
    public static final byte ORIGIN = 'o';
    public static final byte PINS = 'p';
    public static final byte PROMPT_PART = 's';
    public static final byte VARIANT = 'v';

    /** Of a conversation: its branches by number, its histories by hash, and the hash of each by seq. */
    public static final byte BRANCH = 'b';

    public static final byte POSITION = 'h';
    public static final byte CHAIN = 'q';

    /** The event id of a {@code delete}, which outlives its session, and the time at which to forget it. */
    static final byte DELETION = 'D';

    /** The header of a session that is being imported. It expires as a deletion does. */
    private static final byte STAGE = 'S';

    public static final byte DELETION_EXPIRY = 'X';

    public static final byte PURGE = 'P';
    public static final byte RECEIPT = 'R';
    public static final byte TIMER = 'T';

    /** The kinds that belong to an incarnation, in the order of their keys. */
    static final byte[] OF_A_SESSION = {
        BRANCH, CHECKPOINT, EVENT, POSITION, ITEM, ORIGIN, PINS, CHAIN, PROMPT_PART, VARIANT
    };

    private static final int TIMED_PREFIX = 1 + Long.BYTES;

    private Keys() {}

    public static byte[] named(byte kind, String sessionId) {
        byte[] id = sessionId.getBytes(UTF_8);
        return ByteBuffer.allocate(1 + id.length).put(kind).put(id).array();
    }

    public static String nameOf(byte[] key) {
        return new String(key, 1, key.length - 1, UTF_8);
    }

    /** The part of a key that names one incarnation of a session. */
    public static byte[] owner(String sessionId, long incarnation) {
        byte[] id = sessionId.getBytes(UTF_8);
        return ByteBuffer.allocate(Short.BYTES + id.length + Long.BYTES)
                .putShort((short) id.length)
                .put(id)
                .putLong(incarnation)
                .array();
    }

    /** A branch's keys lie within its conversation's, after every seq, so that one purge removes them all. */
    public static byte[] owner(StoredConversation conversation, int branch) {
        byte[] first = owner(conversation.getId(), conversation.getIncarnation());
        return branch == 0
                ? first
                : ByteBuffer.allocate(first.length + Long.BYTES)
                        .put(first)
                        .putLong(Long.MIN_VALUE + branch)
                        .array();
    }

    public static byte[] position(byte[] owner, byte[] chain) {
        return ByteBuffer.allocate(1 + owner.length + chain.length)
                .put(POSITION)
                .put(owner)
                .put(chain)
                .array();
    }

    public static byte[] owned(byte kind, byte[] owner, long... numbers) {
        ByteBuffer key = ByteBuffer.allocate(1 + owner.length + numbers.length * Long.BYTES);
        key.put(kind).put(owner);
        for (long number : numbers) {
            key.putLong(number);
        }
        return key.array();
    }

    public static long lastNumberOf(byte[] ownedKey) {
        return ByteBuffer.wrap(ownedKey).getLong(ownedKey.length - Long.BYTES);
    }

    public static byte[] event(byte[] owner, String eventId) {
        byte[] id = eventId.getBytes(UTF_8);
        return ByteBuffer.allocate(1 + owner.length + id.length)
                .put(EVENT)
                .put(owner)
                .put(id)
                .array();
    }

    /** A hash, so that nothing that names a deleted session stays behind. */
    public static byte[] deletion(String sessionId, String eventId) {
        return hashed(DELETION, sessionId, eventId);
    }

    public static byte[] stage(String sessionId, String stage) {
        return hashed(STAGE, sessionId, stage);
    }

    private static byte[] hashed(byte kind, String sessionId, String name) {
        UUID hash = UUID.nameUUIDFromBytes((sessionId + "\0" + name).getBytes(UTF_8));
        return ByteBuffer.allocate(1 + 2 * Long.BYTES)
                .put(kind)
                .putLong(hash.getMostSignificantBits())
                .putLong(hash.getLeastSignificantBits())
                .array();
    }

    public static byte[] timed(byte kind, long millis, byte[] rest) {
        return ByteBuffer.allocate(TIMED_PREFIX + rest.length)
                .put(kind)
                .putLong(millis)
                .put(rest)
                .array();
    }

    public static long timeOf(byte[] key) {
        return ByteBuffer.wrap(key).getLong(1);
    }

    public static byte[] restOf(byte[] key) {
        return Arrays.copyOfRange(key, TIMED_PREFIX, key.length);
    }

    /** The first key after all that start with {@code prefix}. */
    public static byte[] afterAll(byte[] prefix) {
        int last = prefix.length - 1;
        while (prefix[last] == (byte) 0xFF) {
            last--;
        }
        byte[] bound = Arrays.copyOf(prefix, last + 1);
        bound[last]++;
        return bound;
    }

    /** The first key after {@code key}. */
    public static byte[] after(byte[] key) {
        return Arrays.copyOf(key, key.length + 1);
    }
}

package io.compactor.session.match;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import io.compactor.Internal;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;

/** A list of 128-bit hashes, one after the other. In JSON it is base64. */
@Internal
public record Hashes(@JsonValue byte[] bytes) {
    public static final int LENGTH = 16;
    public static final Hashes NONE = new Hashes(new byte[0]);

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public Hashes {
        if (bytes.length % LENGTH != 0) {
            throw new IllegalArgumentException("a list of hashes has " + LENGTH + " bytes for each");
        }
    }

    /** The chain of no items. */
    public static byte[] start() {
        return new byte[LENGTH];
    }

    public static MessageDigest digest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JVM has SHA-256", e);
        }
    }

    public int count() {
        return bytes.length / LENGTH;
    }

    public byte[] get(int index) {
        return slice(index, index + 1).bytes;
    }

    public Hashes slice(int from, int until) {
        return bytes.length == 0 ? this : new Hashes(Arrays.copyOfRange(bytes, from * LENGTH, until * LENGTH));
    }

    /** Entry {@code n} of the answer stands for {@code before} and the first {@code n} of these, in their order. */
    public Hashes chainedTo(byte[] before) {
        byte[] chain = Arrays.copyOf(before, bytes.length + LENGTH);
        MessageDigest digest = digest();
        for (int at = 0; at < bytes.length; at += LENGTH) {
            digest.update(chain, at, LENGTH);
            digest.update(bytes, at, LENGTH);
            System.arraycopy(digest.digest(), 0, chain, at + LENGTH, LENGTH);
        }
        return new Hashes(chain);
    }
}

package io.compactor.gateway.wire;

import io.compactor.Internal;
import io.compactor.session.match.Hashes;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;

/** Identifiers in OpenAI's style. */
@Internal
public final class Ids {
    private Ids() {}

    public static String fresh(String prefix) {
        return prefix + UUID.randomUUID().toString().replace("-", "");
    }

    /** 48 hex digits that depend on every part and on where each ends. */
    public static String hash(List<byte[]> parts) {
        MessageDigest digest = Hashes.digest();
        for (byte[] part : parts) {
            digest.update(ByteBuffer.allocate(Integer.BYTES).putInt(part.length).array());
            digest.update(part);
        }
        return HexFormat.of().formatHex(digest.digest(), 0, 24);
    }
}

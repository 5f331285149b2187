package io.compactor.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.Internal;
import io.compactor.records.Urls;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HexFormat;
import java.util.Optional;

/** Text in a URL. Unlike the JDK's decoder, this one keeps a plus sign and never replaces bytes that it cannot read. */
public final class PercentEncoding {
    private PercentEncoding() {}

    /** @deprecated The service writes its URLs elsewhere. */
    @Deprecated
    @SuppressWarnings("InlineMeSuggester")
    public static String encode(String text) {
        return Urls.encode(text).replace(".", "%2E");
    }

    /** Empty if an escape is broken or the bytes are not UTF-8. */
    @Internal
    public static Optional<String> decode(String encoded) {
        byte[] in = encoded.getBytes(UTF_8);
        ByteBuffer out = ByteBuffer.allocate(in.length);
        int at = 0;
        while (at < in.length) {
            if (in[at] != '%') {
                out.put(in[at++]);
            } else if (at + 2 < in.length && HexFormat.isHexDigit(in[at + 1]) && HexFormat.isHexDigit(in[at + 2])) {
                out.put((byte) (HexFormat.fromHexDigit(in[at + 1]) << 4 | HexFormat.fromHexDigit(in[at + 2])));
                at += 3;
            } else {
                return Optional.empty();
            }
        }
        try {
            return Optional.of(UTF_8.newDecoder().decode(out.flip()).toString());
        } catch (CharacterCodingException e) {
            return Optional.empty();
        }
    }
}

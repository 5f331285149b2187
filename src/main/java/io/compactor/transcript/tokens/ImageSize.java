package io.compactor.transcript.tokens;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.Optional;

/** The pixels of a PNG, JPEG, GIF or WebP image, read from its header without decoding it. */
record ImageSize(int width, int height) {
    /** Enough base64 to get past the metadata at the start of a JPEG. */
    private static final int HEADER_CHARS = 128 * 1024;

    /** The size of the image in a data URL or in bare base64, if its header can be read. */
    static Optional<ImageSize> of(String encoded) {
        int start = encoded.startsWith("data:") ? encoded.indexOf(',') + 1 : 0;
        int length = Math.min(HEADER_CHARS, encoded.length() - start) / 4 * 4;
        try {
            ByteBuffer head = ByteBuffer.wrap(Base64.getDecoder().decode(encoded.substring(start, start + length)));
            return read(head).filter(size -> size.width > 0 && size.height > 0);
        } catch (IllegalArgumentException | IndexOutOfBoundsException unreadable) {
            return Optional.empty();
        }
    }

    long patches(int side) {
        return ((width + side - 1L) / side) * ((height + side - 1L) / side);
    }

    ImageSize within(int longEdge) {
        double shrink = Math.min(1, (double) longEdge / Math.max(width, height));
        return new ImageSize((int) Math.ceil(width * shrink), (int) Math.ceil(height * shrink));
    }

    private static Optional<ImageSize> read(ByteBuffer head) {
        int magic = head.getInt(0);
        if (magic == 0x89504E47) {
            return Optional.of(new ImageSize(head.getInt(16), head.getInt(20)));
        }
        if (magic >>> 16 == 0xFFD8) {
            return Optional.of(jpeg(head));
        }
        head.order(ByteOrder.LITTLE_ENDIAN);
        if (magic == 0x47494638) {
            return Optional.of(new ImageSize(head.getChar(6), head.getChar(8)));
        }
        return magic == 0x52494646 ? Optional.of(webp(head)) : Optional.empty();
    }

    private static ImageSize jpeg(ByteBuffer head) {
        int at = 2;
        while (true) {
            int marker = head.get(at + 1) & 0xFF;
            if (marker >= 0xC0 && marker <= 0xC3) {
                return new ImageSize(head.getChar(at + 7), head.getChar(at + 5));
            }
            at += 2 + head.getChar(at + 2);
        }
    }

    private static ImageSize webp(ByteBuffer head) {
        return switch (head.get(15)) {
            case 'X' -> new ImageSize((head.getInt(24) & 0xFFFFFF) + 1, (head.getInt(26) >>> 8) + 1);
            case 'L' -> new ImageSize((head.getInt(21) & 0x3FFF) + 1, ((head.getInt(21) >> 14) & 0x3FFF) + 1);
            default -> new ImageSize(head.getChar(26) & 0x3FFF, head.getChar(28) & 0x3FFF);
        };
    }
}

package io.compactor.transcript.tokens;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;
import java.util.regex.Pattern;
import java.util.zip.InflaterInputStream;

/** Counts the page objects of a PDF, in the file itself and in its compressed object streams. It renders nothing. */
final class PdfPages {
    private static final Pattern PAGE = Pattern.compile("/Type\\s{0,8}/Page(?![A-Za-z])");
    /** A small file must not unpack to much work. */
    private static final int MOST_UNPACKED_BYTES = 8 << 20;

    private PdfPages() {}

    /** 0 if the pages cannot be found, as in an encrypted file. */
    static int in(String base64) {
        byte[] bytes;
        try {
            bytes = Base64.getMimeDecoder().decode(base64);
        } catch (IllegalArgumentException notBase64) {
            return 0;
        }
        String file = new String(bytes, ISO_8859_1);
        int pages = count(file);
        int left = MOST_UNPACKED_BYTES;
        int at = file.indexOf("/ObjStm");
        while (at >= 0 && left > 0) {
            int keyword = file.indexOf("stream", at);
            int start = keyword < 0 ? 0 : file.indexOf('\n', keyword) + 1;
            if (start == 0) {
                break;
            }
            try (InputStream in =
                    new InflaterInputStream(new ByteArrayInputStream(bytes, start, bytes.length - start))) {
                byte[] objects = in.readNBytes(left);
                left -= objects.length;
                pages += count(new String(objects, ISO_8859_1));
            } catch (IOException notDeflated) {
                break;
            }
            at = file.indexOf("/ObjStm", start);
        }
        return pages;
    }

    private static int count(String objects) {
        return (int) PAGE.matcher(objects).results().count();
    }
}

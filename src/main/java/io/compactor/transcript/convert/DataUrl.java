package io.compactor.transcript.convert;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Media inside a URL, as OpenAI's formats carry it. */
record DataUrl(String mediaType, String base64) {
    private static final Pattern HEAD = Pattern.compile("data:([^;,]{0,100})[^,]{0,200};base64,");

    static Optional<DataUrl> in(String url) {
        Matcher head = HEAD.matcher(url);
        return head.lookingAt()
                ? Optional.of(new DataUrl(head.group(1).toLowerCase(Locale.ROOT), url.substring(head.end())))
                : Optional.empty();
    }

    /** OpenAI's {@code file_data} is a data URL, or a bare PDF in base64. */
    static String ofFileData(String data) {
        return data.startsWith("data:") ? data : new DataUrl("application/pdf", data).url();
    }

    String url() {
        return "data:" + mediaType + ";base64," + base64;
    }
}

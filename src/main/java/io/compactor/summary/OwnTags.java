package io.compactor.summary;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Escapes the tags that frame a text wherever they occur inside it, and leaves all other markup as it is. */
public final class OwnTags {
    private final Pattern afterBracket;

    /** {@code afterBracket} is a regular expression, in any case, for what follows the opening bracket of such a tag. */
    public OwnTags(String afterBracket) {
        this.afterBracket = Pattern.compile(afterBracket, Pattern.CASE_INSENSITIVE);
    }

    public String escapeIn(String text) {
        StringBuilder escaped = new StringBuilder();
        Matcher tag = afterBracket.matcher(text);
        int copied = 0;
        for (int at = text.indexOf('<'); at >= 0; at = text.indexOf('<', at + 1)) {
            if (tag.region(at + 1, text.length()).lookingAt()) {
                escaped.append(text, copied, at).append("&lt;");
                copied = at + 1;
            }
        }
        return copied == 0 ? text : escaped.append(text, copied, text.length()).toString();
    }
}

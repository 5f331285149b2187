package io.compactor.transcript.content;

import io.compactor.transcript.Part;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Who speaks in a message with the user's role. Platforms use that role for what a result cannot hold. */
public enum UserMessage {
    REQUEST,
    /** Media with words of its own, straight after a result. Either the user or the platform could have sent it. */
    UNCERTAIN,
    /** Blank, or only a tool's media and the platform's notes. */
    NO_REQUEST;

    private static final int LONGEST_CAPTION = 160;
    private static final Pattern OPENING_TAG = Pattern.compile("\\s*+<([\\w-]{1,60})(?:\\s[^<>]{0,200})?>");
    private static final Pattern OUTPUT_TAG = Pattern.compile("(?i)(?:tool|function)[_-]?(?:res|out)|observation");
    private static final Pattern NOTE_TAG = Pattern.compile(
            "(?i)remind|system|environment|notif|notice|context|hook|warning|status|budget|output|result|diagnos");
    /** Platforms also wrap what the user typed while a tool ran. */
    private static final Pattern RELAYS_THE_USER =
            Pattern.compile("(?i)\\buser (?:has |just )?(?:sent|said|says|wrote|typed|interrupted)\\b");

    private static final Pattern NAMES_OUTPUT =
            Pattern.compile("(?i)\\b(?:tool|function|call|screenshot|image|output|result|observation)");
    private static final Pattern ADDRESSES_THE_MODEL = Pattern.compile(
            "(?i)[?!]|\\b(?:I|me|my|we|our|please|stop|wait|no|not|don.t|instead|should|must|use|make|fix|look|try)\\b");

    /** {@code afterResult} says that the message holds a result, or that only such messages lie between it and one. */
    public static UserMessage of(List<Part> parts, boolean afterResult) {
        boolean media = false;
        boolean words = false;
        boolean captionsOnly = true;
        for (Part part : parts) {
            media |= part instanceof Part.Media;
            if (part instanceof Part.Unknown) {
                words = true;
                captionsOnly = false;
            } else if (part instanceof Part.Text said && !isOnlyNotes(said.text(), afterResult)) {
                words = true;
                captionsOnly &= afterResult && isCaption(said.text());
            }
        }
        if (afterResult && media) {
            return captionsOnly ? NO_REQUEST : UNCERTAIN;
        }
        return words || media ? REQUEST : NO_REQUEST;
    }

    private static boolean isCaption(String text) {
        return text.length() <= LONGEST_CAPTION
                && NAMES_OUTPUT.matcher(text).find()
                && !ADDRESSES_THE_MODEL.matcher(text).find();
    }

    /** Whether nothing stands outside the tags in which platforms wrap their notes. */
    private static boolean isOnlyNotes(String text, boolean afterResult) {
        int at = 0;
        for (Matcher tag = OPENING_TAG.matcher(text);
                tag.region(at, text.length()).lookingAt(); ) {
            String name = tag.group(1);
            boolean note = OUTPUT_TAG.matcher(name).find()
                    || (afterResult && NOTE_TAG.matcher(name).find() && !name.contains("user"));
            int close = note ? text.indexOf("</" + name + ">", tag.end()) : -1;
            if (close < 0 || RELAYS_THE_USER.matcher(text).region(at, close).find()) {
                return false;
            }
            at = close + name.length() + "</>".length();
        }
        return text.substring(at).isBlank();
    }
}

package io.compactor.session;

import io.compactor.Internal;
import io.compactor.summary.OwnTags;
import io.compactor.transcript.Part;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The text of the user message that stands for hidden history. Any section may be empty. */
public record CheckpointMessage(
        String summary, String digest, String leftBranch, String references, String workingState) {
    /** About what the message costs when its sections are empty. */
    @Internal
    public static final int FRAME_TOKENS = 80;

    private static final String OPEN = "<compacted_history version=\"1\">";
    private static final String CLOSE = "</compacted_history>";
    private static final String PREAMBLE = "Earlier turns were compacted to save space. This is a record of them, not a"
            + " new request. Carry on from it and from the messages around it.";
    private static final String SUMMARY = "summary";
    private static final String DIGEST = "digest";
    private static final String LEFT_BRANCH = "abandoned_branch";
    private static final String REFERENCES = "references";
    private static final String WORKING_STATE = "working_state";
    private static final OwnTags OWN_TAGS =
            new OwnTags("/?(?:compacted_history|summary|digest|abandoned_branch|references|working_state)\\b");

    /** A message without working state. */
    public CheckpointMessage(String summary, String digest, String leftBranch, String references) {
        this(summary, digest, leftBranch, references, "");
    }

    /** The message that these parts are, if they are one of ours. */
    public static Optional<CheckpointMessage> in(List<Part> parts) {
        if (parts.size() != 1 || !(parts.get(0) instanceof Part.Text part)) {
            return Optional.empty();
        }
        String text = part.text().strip();
        if (!text.startsWith(OPEN) || !text.endsWith(CLOSE)) {
            return Optional.empty();
        }
        return Optional.of(new CheckpointMessage(
                section(text, SUMMARY),
                section(text, DIGEST),
                section(text, LEFT_BRANCH),
                section(text, REFERENCES),
                section(text, WORKING_STATE)));
    }

    public String text() {
        return OPEN + "\n" + PREAMBLE + "\n"
                + tagged(SUMMARY, summary)
                + tagged(DIGEST, digest)
                + tagged(LEFT_BRANCH, leftBranch)
                + tagged(WORKING_STATE, workingState)
                + tagged(REFERENCES, references)
                + CLOSE;
    }

    /** All sections but the working state and the references. */
    public String prose() {
        return Stream.of(summary, digest, leftBranch)
                .filter(text -> !text.isEmpty())
                .collect(Collectors.joining("\n\n"));
    }

    /** Text inside a section cannot close it or open another. */
    private static String tagged(String tag, String text) {
        return text.isEmpty() ? "" : "<" + tag + ">\n" + OWN_TAGS.escapeIn(text) + "\n</" + tag + ">\n";
    }

    private static String section(String text, String tag) {
        int start = text.indexOf("<" + tag + ">");
        int end = text.indexOf("</" + tag + ">");
        return start < 0 || end < start
                ? ""
                : text.substring(start + tag.length() + 2, end).strip();
    }
}

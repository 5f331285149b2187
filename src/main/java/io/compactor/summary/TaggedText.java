package io.compactor.summary;

import io.compactor.transcript.Marks;
import io.compactor.transcript.Part;
import io.compactor.transcript.Role;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Writes history as tagged data. Only what could pass for one of our own tags is escaped, so that code and markup
 * reach the model as they were written, and cost no more than the planner counted.
 */
final class TaggedText {
    private static final OwnTags OWN_TAGS = new OwnTags(
            "[\\s\\p{Cf}/]*+(?:transcript|previous_summary|task|focus|last_item|instruction|setting|user|assistant"
                    + "|tool|other|thinking|call|result)(?![\\w-])");
    private static final Pattern NOT_IN_A_NAME = Pattern.compile("[^\\p{L}\\p{N}_.:/-]");

    private final StringBuilder out = new StringBuilder();
    /** A short number for each call id: a provider's own ids cost up to thirty tokens and mean nothing. */
    private final Map<String, Integer> callNumbers = new HashMap<>();

    private int calls;

    private TaggedText() {}

    static String block(String tag, String text) {
        return "<" + tag + ">\n" + escaped(text) + "\n</" + tag + ">";
    }

    static String transcript(List<Passage> passages) {
        TaggedText data = new TaggedText();
        passages.forEach(data::add);
        return "<transcript>\n" + data.out + "</transcript>";
    }

    private void add(Passage passage) {
        List<String> parts = passage.parts().stream()
                .map(this::shown)
                .filter(part -> !part.isEmpty())
                .toList();
        if (!parts.isEmpty()) {
            String tag = label(passage.role());
            out.append('<').append(tag).append(" seq=").append(passage.seq()).append('>');
            out.append(String.join("\n", parts)).append("</").append(tag).append(">\n");
        }
    }

    private String shown(Part part) {
        if (part instanceof Part.Text text) {
            return escaped(text.text());
        }
        if (part instanceof Part.Thought thought) {
            return thought.text().isBlank() ? "" : "<thinking>" + escaped(thought.text()) + "</thinking>";
        }
        if (part instanceof Part.ToolCall call) {
            callNumbers.put(call.id(), ++calls);
            return "<call n=" + calls + " name=" + name(call.name()) + ">" + escaped(call.arguments()) + "</call>";
        }
        if (part instanceof Part.ToolResult result) {
            Integer call = callNumbers.get(result.id());
            String attributes = (call == null ? "" : " n=" + call) + (result.error() ? " error" : "");
            return "<result" + attributes + ">" + escaped(result.text()) + "</result>";
        }
        if (part instanceof Part.Media media) {
            return Marks.media(name(media.kind()));
        }
        Part.Unknown unknown = (Part.Unknown) part;
        return "[" + name(unknown.type()) + "] " + escaped(unknown.text());
    }

    private static String label(Role role) {
        return switch (role) {
            case INSTRUCTION -> "instruction";
            case SETTING -> "setting";
            case USER -> "user";
            case MODEL, COMPACTION -> "assistant";
            case RESULT -> "tool";
            case OTHER -> "other";
        };
    }

    private static String name(String name) {
        return NOT_IN_A_NAME.matcher(name).replaceAll("_");
    }

    private static String escaped(String text) {
        return OWN_TAGS.escapeIn(text);
    }
}

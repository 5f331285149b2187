package io.compactor.summary.text;

import io.compactor.summary.Passage;
import io.compactor.transcript.Part;
import io.compactor.transcript.Role;
import java.util.HashSet;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What the user wrote in a message with the user's role. Agents put much else there: tools' output, files, skills and
 * their own notes. Where it is unclear whose a text is, it is left out.
 */
public final class TypedText {
    /** Output with no end mark, so that it takes the rest of the message. */
    private static final Pattern OUTPUT_FOLLOWS = Pattern.compile(
            "(?im)^[ \\t]{0,8}(?:\\[[^\\n]{1,300}] result:|observation:|exit code\\b|<returncode>|execution result"
                    + "|(?:(?:tool|function|command|shell)[ _](?:call )?(?:output|result|response)s?|stdout|stderr)\\b[^\\n]{0,80}:"
                    + "|(?:results?|output) (?:of|from) [^\\n]{1,120}:|(?:result|output):|\\[(?:tool|function)[ _][^\\n]{1,80}]"
                    + "|\\$ \\S|ran `|diff --git |traceback \\(most|contents? of [^\\n]{1,300}:|called the \\w{1,40} tool)");

    private static final Pattern WRITTEN_BY_THE_AGENT = Pattern.compile(
            "\\s*+(?:# AGENTS\\.md instructions|Caveat: The messages below|Base directory for this skill|\\[compactor:"
                    + "|This session is being continued from|Another language model started to solve"
                    + "|The conversation history before this point was compacted|Stop hook feedback)");

    private static final Pattern TAG = Pattern.compile("<([A-Za-z][\\w-]{0,60})(?:\\s[^<>]{0,400})?>");
    private static final Pattern USERS_TAG = Pattern.compile(
            "(?i)(?:user|human)(?:[_-]?(?:query|message|input|request|prompt))?|task|query|request|message|feedback|answer"
                    + "|command-args|instructions?|rules?|constraints?|important|critical|note|b|i|em|strong|code");
    private static final Pattern OUTPUT_TAG = Pattern.compile(
            "(?i)output|result|response|stdout|stderr|observation|file|document|attach|compacted_history|notification");
    private static final Pattern FENCE = Pattern.compile("`{3,}+|~{3,}+");

    private TypedText() {}

    /** Blank lines stand where something was left out. */
    public static String of(Passage passage) {
        StringJoiner typed = new StringJoiner("\n\n");
        for (Part part : passage.parts()) {
            if (passage.role() == Role.USER
                    && part instanceof Part.Text said
                    && !WRITTEN_BY_THE_AGENT.matcher(said.text()).lookingAt()) {
                if (OUTPUT_FOLLOWS.matcher(said.text()).lookingAt()) {
                    break;
                }
                String text = withoutQuotes(withoutBlocks(said.text()));
                Matcher output = OUTPUT_FOLLOWS.matcher(text);
                if (output.find()) {
                    return typed.add(text.substring(0, output.start())).toString();
                }
                typed.add(text);
            }
        }
        return typed.toString();
    }

    private static String withoutBlocks(String text) {
        StringBuilder out = new StringBuilder();
        Set<String> unclosed = new HashSet<>();
        int copied = 0;
        for (Matcher tag = TAG.matcher(text); tag.find(); ) {
            String name = tag.group(1);
            if (tag.start() < copied || USERS_TAG.matcher(name).matches() || unclosed.contains(name)) {
                continue;
            }
            String closing = "</" + name + ">";
            // Output can hold its own closing tag.
            boolean output = OUTPUT_TAG.matcher(name).find();
            int close = output ? text.lastIndexOf(closing) : text.indexOf(closing, tag.end());
            boolean startsLine = tag.start() == 0 || text.charAt(tag.start() - 1) == '\n';
            if (close >= tag.end() || (output && startsLine) || unclosed.size() > 100) {
                out.append(text, copied, tag.start()).append("\n\n");
                copied = close >= tag.end() ? close + closing.length() : text.length();
            } else {
                unclosed.add(name);
            }
        }
        return out.append(text, copied, text.length())
                .toString()
                .replaceAll(
                        "</?(?:" + USERS_TAG.pattern() + ")>(?=\\s*+(?:\\n|$))|(?m:^)[ \\t]*+<(?:" + USERS_TAG.pattern()
                                + ")>",
                        "\n");
    }

    /** Leaves out fenced blocks and quoted lines. */
    private static String withoutQuotes(String text) {
        StringBuilder out = new StringBuilder();
        String open = "";
        for (String line : text.lines().toList()) {
            Matcher fence = FENCE.matcher(line);
            if (!open.isEmpty()) {
                open = line.strip().startsWith(open) || line.strip().endsWith(open) ? "" : open;
            } else if (fence.find() && line.indexOf(fence.group(), fence.end()) < 0) {
                open = fence.group();
                out.append(line, 0, fence.start()).append('\n');
            } else if (!line.stripLeading().startsWith(">")) {
                out.append(line);
            }
            out.append('\n');
        }
        return out.toString();
    }
}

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
            "(?im)^[ \\t]{0,8}(?:\\[[^\\n]{1,300}] result:|observation:|exit ?code\\b|<returncode>|execution result"
                    + "|(?:(?:tool|function|command|shell|code|(?:new )?terminal|[^\\n]{0,20}got this)[ _](?:call )?(?:output|result|response)s?|stdout|stderr)\\b[^\\n]{0,80}:"
                    + "|(?:results?|output) (?:of|from) [^\\n]{1,120}:|(?:result|output):|\\[(?:tool|function)[ _][^\\n]{1,80}]"
                    + "|\\$ \\S|ran `|diff --git |traceback \\(most|contents? of [^\\n]{1,300}:|called the \\w{1,40} tool)");

    private static final Pattern WRITTEN_BY_THE_AGENT = Pattern.compile(
            "\\s*+(?:# AGENTS\\.md instructions|Caveat: The messages below|Base directory for this skill|\\[compactor:"
                    + "|This session is being continued from|Another language model started to solve"
                    + "|The conversation history before this point was compacted|Stop hook feedback)");

    /** Claude Code wraps what the user types while a tool runs, and adds an order of its own. */
    private static final Pattern RELAYED = Pattern.compile(
            "(?s)^\\s*+<system-reminder>\\s*+The user sent [^\\n]{1,100}:\\n(.*?)(?:\\n\\n(?:IMPORTANT:|Please address)[^<]{0,400})?"
                    + "</system-reminder>");

    private static final Pattern TAG = Pattern.compile("<([A-Za-z][\\w-]{0,60})(?:\\s[^<>]{0,400})?>");
    private static final Pattern USERS_TAG = Pattern.compile(
            "(?i)(?:user|human)(?:[_-]?(?:query|message|input|request|prompt))?|task|query|request|message|feedback|answer"
                    + "|command-args|instructions?|rules?|constraints?|important|critical|note|b|i|em|strong|code");
    private static final Pattern USERS_FRAME = Pattern.compile(
            "</?(?:" + USERS_TAG.pattern() + ")>(?=\\s*+(?:\\n|$))|(?m:^)[ \\t]*+<(?:" + USERS_TAG.pattern() + ")>");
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
                String text =
                        withoutQuotes(withoutBlocks(RELAYED.matcher(said.text()).replaceFirst("$1")));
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
            boolean startsLine = tag.start() == 0 || text.charAt(tag.start() - 1) == '\n';
            boolean typed = USERS_TAG.matcher(name).matches() && !(startsLine && name.equals("code"));
            if (tag.start() < copied || typed || unclosed.contains(name)) {
                continue;
            }
            String closing = "</" + name + ">";
            // Output can hold its own closing tag.
            boolean output = OUTPUT_TAG.matcher(name).find();
            int close = output ? text.lastIndexOf(closing) : endOfBlock(text, name, tag.end());
            if (close >= tag.end() || (output && startsLine) || unclosed.size() > 100) {
                out.append(text, copied, tag.start()).append("\n\n");
                copied = close >= tag.end() ? close + closing.length() : text.length();
            } else {
                unclosed.add(name);
            }
        }
        out.append(text, copied, text.length());
        return out.indexOf("<") < 0 ? out.toString() : USERS_FRAME.matcher(out).replaceAll("\n");
    }

    /** Where the last closing tag lies before the next block of that name, since a block may quote its own. */
    private static int endOfBlock(String text, String name, int from) {
        int first = text.indexOf("</" + name + ">", from);
        if (first < 0) {
            return first;
        }
        int next = text.indexOf("<" + name, first);
        return text.lastIndexOf("</" + name + ">", next < 0 ? text.length() : next);
    }

    /** Leaves out fenced blocks and quoted lines. */
    private static String withoutQuotes(String text) {
        StringBuilder out = new StringBuilder();
        String open = "";
        int inner = 0;
        for (String line : text.lines().toList()) {
            Matcher fence = FENCE.matcher(line);
            if (!open.isEmpty()) {
                // A fence that names a language can only open a block.
                if (line.strip().matches(open + "\\w+")) {
                    inner++;
                } else if (line.strip().startsWith(open) || line.strip().endsWith(open)) {
                    open = inner == 0 ? "" : open;
                    inner = Math.max(0, inner - 1);
                }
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

package io.compactor.provider.dialect;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells a summary from the other things that a model leaves in the text of its answer. */
final class AnswerText {
    private static final String THOUGHT = "(?:\\w{1,8}:)?(?:think|thinking|thought|reasoning)";
    private static final Pattern OPENING = Pattern.compile("(?i)[<\\[◁]" + THOUGHT
            + "[>\\]▷]|<\\|channel\\|?>(?:analysis|thought)|<\\|(?:begin|start)_\\w*?" + THOUGHT);
    /** A tag in quotes, or between the words of a sentence, is only being talked about. */
    private static final Pattern CLOSING = Pattern.compile("(?i)(?=[<\\[◁])(?<!`)(?!(?<=[\"'])\\S{1,24}[>\\]][\"'])"
            + "(?!(?<=[^.!?] )\\S{1,24}[>\\]](?:[.,;:)]| (?-i:[^A-Z#*\\s])))(?:[<\\[◁]/" + THOUGHT + "[>\\]▷]"
            + "|<\\|channel\\|>final<\\|message\\|>|<channel\\|>|<\\|end_(?:of_)?" + THOUGHT + "\\|>)");

    /** Each match of {@link #CLOSING} holds one of these, which are far quicker to look for. */
    private static final List<String> CLOSING_SIGNS = List.of("</", "[/", "◁/", "|>");

    private static final Pattern FENCE = Pattern.compile("\\A```\\w*+\\s++|\\s?```\\z");
    /** The prompt's own tags, and the ways in which chat templates write a call. */
    private static final Pattern TURN = Pattern.compile("(?i)(?<!`)(?:</?(?:\\w{1,12}:|｜\\w{1,12}｜)?"
            + "(?:assistant|user|tool|call|result|tool_calls?|tool_use|function_calls|function|invoke)"
            + "(?:>|(?<numbered> (?:seq|n)=\\d)|[ =][^<>\\n]{0,200}>)|\\[TOOL_CALLS]|<[|｜]tool.calls?"
            + "|\\A(?:</?transcript>|\\{\\s*+\"name\": ?\"[\\w.-]++\",\\s*+\"(?:arguments|parameters|input)\"))");
    /** An agent announces a call in fewer characters than this. */
    private static final int LONGEST_REMARK = 300;

    private static final int MOST_THOUGHTS = 4;

    private AnswerText() {}

    /** A server without a reasoning parser leaves the thinking in. The chat template may have written its opening tag. */
    static String withoutReasoning(String answer) {
        String text = answer.strip();
        for (int i = 0; i < MOST_THOUGHTS; i++) {
            String rest = afterFirstThought(text);
            if (rest.length() == text.length()) {
                break;
            }
            text = rest;
        }
        return text;
    }

    private static String afterFirstThought(String text) {
        Matcher opening = OPENING.matcher(text);
        Matcher closing = CLOSING.matcher(text);
        boolean opens = opening.lookingAt();
        if (CLOSING_SIGNS.stream().noneMatch(text::contains) || !closing.find()) {
            return opens ? "" : text;
        }
        boolean quoted = !opens && opening.region(0, closing.start()).find() && text.startsWith("#");
        return quoted ? text : text.substring(closing.end()).strip();
    }

    /** Whether the text plays the next turns, with at most a remark before them, instead of describing the last ones. */
    static boolean continuesTranscript(String answer) {
        String text = (answer.contains("```") ? FENCE.matcher(answer).replaceAll("") : answer).strip();
        Matcher turn = TURN.matcher(text).region(0, Math.min(text.length(), 2 * LONGEST_REMARK));
        return turn.find()
                && (turn.start() == 0
                        || (turn.start() < LONGEST_REMARK
                                && (text.endsWith(">") || turn.group("numbered") != null)
                                && !text.startsWith("#")));
    }
}

package io.compactor.summary.state;

import io.compactor.summary.Passage;
import io.compactor.summary.calls.Action;
import io.compactor.summary.calls.Arguments;
import io.compactor.summary.text.OneLine;
import io.compactor.transcript.Part;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Recognizes the tools through which an agent asks its user, whose results are therefore the user's answers. */
public final class Questions {
    private static final int QUESTION_CHARS = 300;
    private static final int ANSWER_CHARS = 1_200;

    private static final Pattern ASKS_A_PERSON = Pattern.compile(
            "\\b(?:ask|prompt|question|consult|confirm with|check with) (?:the )?(?:user|human|operator|customer)\\b"
                    + "|(?:^|\\b(?:ask|request|get|await|for|need|collect) )(?:user|human)"
                    + " (?:input|question|confirmation|approval|assistance|clarification)\\b|^human$"
                    + "|\\b(?:ask|request) (?:for )?(?:follow ?up|clarif\\w+|confirmation|approval|input)\\b|^clarify$|^elicit");
    /** A search of documents may have such a name too, so its arguments must hold nothing but the question. */
    private static final Pattern ASKS = Pattern.compile("ask|(?:ask )?questions?");

    private static final Set<String> QUESTION_KEYS = Set.of("question", "questions", "prompt", "message", "query", "");
    private static final Set<String> CHOICE_KEYS = Set.of("options", "choices", "suggestions", "label", "follow_up");
    private static final Pattern SAYS_SO =
            Pattern.compile("(?i)\\s*+(?:the )?user(?:'s| has)? (?:answer|respon|replie|selected|chose)");

    /** An answer is masked apart from its question, which may be all that marks it as a secret. */
    private static final Pattern NAMES_A_SECRET =
            Pattern.compile("(?i)\\b(?:pass(?:word|phrase)|secret|credentials?|(?:api|access) (?:key|token))\\b");

    private static final Pattern NO_PLAIN_WORD = Pattern.compile("(?<!\\S)(?=\\S*[\\d!@#$%^&*])\\S{6,}");

    private static final Pattern BETWEEN_WORDS = Pattern.compile("(?<=[a-z])(?=[A-Z])|[^A-Za-z]+");

    private Questions() {}

    /** The ids of the results that are answers. {@code named} are the tools that the policy adds. */
    public static Set<String> answersIn(List<Passage> passages, List<String> named) {
        return Action.in(passages).stream()
                .filter(action -> isAsked(action, named))
                .flatMap(action -> Stream.ofNullable(action.result()))
                .map(Part.ToolResult::id)
                .collect(Collectors.toSet());
    }

    private static boolean isAsked(Action action, List<String> named) {
        String name = words(action.tool());
        if (named.contains(action.tool()) || ASKS_A_PERSON.matcher(name).find()) {
            return true;
        }
        Set<String> keys =
                action.arguments().values().stream().map(Arguments.Value::key).collect(Collectors.toSet());
        Part.ToolResult result = action.result();
        return (ASKS.matcher(name).matches() && QUESTION_KEYS.containsAll(keys) && !keys.contains("query"))
                || ((keys.contains("question")
                                || keys.contains("questions")
                                || ASKS.matcher(name).matches())
                        && (keys.stream().anyMatch(CHOICE_KEYS::contains)
                                || (result != null
                                        && SAYS_SO.matcher(result.text()).lookingAt())));
    }

    static Optional<Fact> answer(Action action, List<String> named) {
        Part.ToolResult result = action.result();
        if (result == null || result.error() || result.text().isBlank() || !isAsked(action, named)) {
            return Optional.empty();
        }
        List<Arguments.Value> values = action.arguments().values();
        boolean hasQuestion = values.stream().anyMatch(value -> QUESTION_KEYS.contains(value.key()));
        // Many tools repeat the question in their result. A bare "2" or "b" means nothing without the options.
        boolean bare = result.text().strip().length() <= 3;
        String question = values.stream()
                .filter(value -> !hasQuestion
                        || QUESTION_KEYS.contains(value.key())
                        || (bare && CHOICE_KEYS.contains(value.key())))
                .map(Arguments.Value::text)
                .filter(text -> bare || !result.text().contains(text))
                .collect(Collectors.joining(" / "));
        String asked = question.isBlank() ? "" : OneLine.of(question, QUESTION_CHARS) + " → ";
        String answer = OneLine.of(result.text(), ANSWER_CHARS);
        if (NAMES_A_SECRET.matcher(question).find()) {
            answer = NO_PLAIN_WORD.matcher(answer).replaceAll("[secret]");
        }
        return Optional.of(Fact.of(Fact.Kind.ANSWER, action.seq(), asked + answer, 0));
    }

    /** A tool's name as small words, in whatever way it joins them. */
    static String words(String name) {
        return BETWEEN_WORDS.matcher(name).replaceAll(" ").strip().toLowerCase(Locale.ROOT);
    }
}

package io.compactor.summary.state;

import io.compactor.summary.state.Sentences.Sentence;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds standing rules in what a user typed: by their wording, or because a model's summary quotes them. */
final class Rules {
    /** Of a longer message, only the start and the end are searched: the middle is pasted. */
    static final int MOST_CHARS = 16_000;

    /** One cut searches this much, from the newest message back, so that it cannot outlast its transaction. */
    static final int MOST_CHARS_AT_ONCE = 500_000;
    /** Beyond this many rules, a message is a specification or a document, and its further ones count for less. */
    private static final int MANY = 12;

    private static final int MOST_NOMINATIONS = 100;
    private static final int SHORTEST_QUOTE = 4;
    private static final int SHORT_SENTENCE = 160;

    private static final Pattern POINTS_BACK = Pattern.compile(
            "(?i)^(?:\\S+ ){0,6}(?:it|them|that|this|those|these|there|so)(?:[.,!]|$| (?:again|any|with|un))");
    private static final Pattern OPENS_RULES =
            Pattern.compile("(?i)\\b(?:rules?|constraints|conventions|guidelines|preferences|restrictions)\\b");
    private static final Pattern QUOTED_LINE = Pattern.compile("\\s*+(?:[-*•]|\\d{1,3}[.)])?\\s*+>\\s*+(.+)");
    private static final Pattern LISTED_LINE = Pattern.compile("\\s*+(?:[-*•]|\\d{1,3}[.)])?\\s*+(.+)");
    private static final Pattern IN_QUOTES = Pattern.compile("[\"“„«「]([^\"“”«»「」]{4,400})[\"”“»」]");
    private static final Pattern TRIMMED =
            Pattern.compile("^[\\s\"'«「„*_]++|(?: ?[(\\[](?:seq )?\\d++[)\\]])?[\\s\"'»」*_.!。]{0,8}$");

    private Rules() {}

    static List<Fact> in(long seq, String typed) {
        List<Sentence> sentences = Sentences.in(typed);
        List<Fact> rules = new ArrayList<>();
        String heading = "";
        int ofList = 0;
        for (int i = 0; i < sentences.size(); i++) {
            Sentence sentence = sentences.get(i);
            Optional<RuleWording.Match> match = RuleWording.of(sentence.text());
            int priority = match.map(RuleWording.Match::priority).orElse(0);
            String text = Sentences.around(
                    sentence.text(), match.map(RuleWording.Match::at).orElse(0));
            if (opensList(sentences, i)) {
                // An item of "Never touch:" would say the opposite without its heading.
                ofList = OPENS_RULES.matcher(text).find() ? RuleWording.LASTING : priority;
                heading = ofList > 0 ? text + " " : "";
                continue;
            }
            if (sentence.listed()) {
                priority = Math.max(priority, ofList);
                text = heading + text;
            } else {
                heading = "";
                ofList = 0;
            }
            if (priority > 0) {
                boolean needsContext = !sentence.startsParagraph()
                        && sentences.get(i - 1).text().length() <= SHORT_SENTENCE
                        && POINTS_BACK.matcher(text).find();
                String before = needsContext ? sentences.get(i - 1).text() + " " : "";
                if (needsContext
                        && !rules.isEmpty()
                        && before.equals(rules.get(rules.size() - 1).text() + " ")) {
                    priority = Math.max(priority, rules.remove(rules.size() - 1).priority());
                }
                rules.add(Fact.of(Fact.Kind.RULE, seq, before + text, rules.size() < MANY ? priority : priority - 2));
            }
        }
        return rules;
    }

    private static boolean opensList(List<Sentence> sentences, int index) {
        Sentence sentence = sentences.get(index);
        return !sentence.listed()
                && (sentence.text().matches(".*[:：][*_]*") || sentence.text().startsWith("#"))
                && index + 1 < sentences.size()
                && sentences.get(index + 1).listed();
    }

    /** What a summary offers as the user's rules: its block quotes, and whatever it lists under a heading for rules. */
    static List<String> nominatedBy(String summary) {
        List<String> quotes = new ArrayList<>();
        boolean underRules = false;
        for (String line : summary.lines().toList()) {
            Matcher quoted = QUOTED_LINE.matcher(line);
            Matcher listed = LISTED_LINE.matcher(line);
            if (line.startsWith("#")) {
                underRules = OPENS_RULES.matcher(line).find();
            } else if (quoted.matches() || (underRules && listed.matches())) {
                quotes.add(quoted.matches() ? quoted.group(1) : listed.group(1));
                IN_QUOTES.matcher(line).results().forEach(inner -> quotes.add(inner.group(1)));
            }
        }
        return quotes.stream()
                .map(quote ->
                        TRIMMED.matcher(RuleWording.plain(quote)).replaceAll("").replaceAll("\\s+", " "))
                .filter(quote -> quote.length() >= SHORTEST_QUOTE && quote.length() <= 2 * Sentences.LONGEST)
                // One word of a script with spaces occurs anywhere.
                .filter(quote ->
                        quote.contains(" ") || quote.chars().anyMatch(c -> c >= RuleWording.FIRST_UNSPACED_SCRIPT))
                .distinct()
                .limit(MOST_NOMINATIONS)
                .toList();
    }

    /** The whole sentences in which the quotes occur, so that a quote cannot leave out a "not". */
    static List<Fact> quoted(long seq, String typed, List<String> quotes) {
        List<Sentence> sentences = Sentences.in(typed);
        StringBuilder joined = new StringBuilder();
        int[] starts = new int[sentences.size()];
        for (int i = 0; i < starts.length; i++) {
            starts[i] = joined.length();
            String text = sentences.get(i).text();
            joined.append(text).append(text.matches(".*[。！？]") ? "" : " ");
        }
        String plain = RuleWording.plain(joined.toString());
        List<int[]> spans = quotes.stream()
                .map(quote -> new int[] {plain.indexOf(quote), quote.length()})
                .filter(span -> span[0] >= 0)
                .toList();
        List<Fact> rules = new ArrayList<>();
        String heading = "";
        for (int i = 0; i < starts.length; i++) {
            String text = sentences.get(i).text();
            heading = sentences.get(i).listed() ? heading : "";
            for (int[] span : spans) {
                if (span[0] < starts[i] + text.length() && span[0] + span[1] > starts[i]) {
                    String shown = heading + Sentences.around(text, Math.max(0, span[0] - starts[i]));
                    rules.add(Fact.of(Fact.Kind.RULE, seq, shown, RuleWording.LASTING));
                    break;
                }
            }
            heading = opensList(sentences, i) ? Sentences.around(text, 0) + " " : heading;
        }
        return rules;
    }
}

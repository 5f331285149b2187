package io.compactor.summary.state;

import io.compactor.summary.text.OneLine;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Divides typed text into sentences. {@code BreakIterator} would not do: it needs a capital after a full stop. */
final class Sentences {
    /** A rule is quoted in at most about this many characters. */
    static final int LONGEST = 400;

    private static final Pattern BULLET = Pattern.compile("\\s*+(?:[-*•+]|\\d{1,3}[.)])\\s++");
    private static final Pattern END = Pattern.compile(
            "(?=[.!?।؟])(?<!\\b(?:e\\.g|i\\.e|etc|vs|cf|Mrs?|Ms|Dr|z\\.B))[.!?।؟]++[\"'”’)*_]*+(?= |$)|[。！？]++");
    /** A line that is at least this long, and stops in the middle of a sentence, was wrapped. */
    private static final int WRAPPED = 50;

    /** @param listed whether it is in an item of a list */
    record Sentence(String text, boolean startsParagraph, boolean listed) {}

    private Sentences() {}

    static List<Sentence> in(String text) {
        List<Sentence> sentences = new ArrayList<>();
        StringBuilder paragraph = new StringBuilder();
        boolean listed = false;
        String before = "";
        for (String line : text.lines().toList()) {
            Matcher bullet = BULLET.matcher(line);
            boolean startsItem = bullet.lookingAt();
            boolean continues = !startsItem
                    && !line.isBlank()
                    && before.length() >= WRAPPED
                    && Character.isLowerCase(line.strip().charAt(0));
            if (!continues) {
                split(paragraph.toString(), listed, sentences);
                paragraph.setLength(0);
                listed = startsItem;
            }
            paragraph.append(' ').append(line, startsItem ? bullet.end() : 0, line.length());
            before = line;
        }
        split(paragraph.toString(), listed, sentences);
        return sentences;
    }

    private static void split(String paragraph, boolean listed, List<Sentence> sentences) {
        String line = OneLine.of(paragraph, paragraph.length());
        Matcher end = END.matcher(line);
        for (int start = 0; start < line.length(); ) {
            int stop = end.find() ? end.end() : line.length();
            sentences.add(new Sentence(line.substring(start, stop).strip(), start == 0, listed));
            start = stop;
        }
    }

    /** A sentence whole, or if it runs on, the part from a little before {@code from} to well after it. */
    static String around(String sentence, int from) {
        if (sentence.length() <= LONGEST) {
            return sentence;
        }
        int start = from <= LONGEST / 4 ? 0 : atWord(sentence, from - LONGEST / 4);
        int end = start + LONGEST >= sentence.length() ? sentence.length() : atWord(sentence, start + LONGEST);
        return (start > 0 ? "… " : "") + sentence.substring(start, end).strip() + (end < sentence.length() ? " …" : "");
    }

    private static int atWord(String text, int index) {
        int space = text.lastIndexOf(' ', index);
        return space >= 0 && space > index - 20
                ? space
                : Character.isLowSurrogate(text.charAt(index)) ? index - 1 : index;
    }
}

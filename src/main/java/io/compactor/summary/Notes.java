package io.compactor.summary;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A digest as data, and the text that it is written as and read back from. The text is a model's summary, if there is
 * one, then a title and sections. Each note is one line that starts with its seq, so none can pass for a heading.
 */
record Notes(String summary, List<Note> notes) {
    static final String TITLE = "# Digest by [seq]";

    /** Stands for a digest that has no room, or nothing to say. */
    static final String NOTHING = "…";

    private static final String TITLE_LINE = "\n" + TITLE + "\n";
    private static final Pattern NOTE = Pattern.compile("\\[(\\d{1,18})] (.+)");

    enum Section {
        TASK("## First request"),
        REQUESTS("## Other requests"),
        REPLIES("## Replies"),
        STEPS("## Latest steps"),
        ERRORS("## Failed, and not seen to succeed since");

        final String heading;

        Section(String heading) {
            this.heading = heading;
        }
    }

    record Note(Section section, long seq, String text) {
        String line() {
            return "[" + seq + "] " + text;
        }
    }

    /** Digests that follow one another become one. Whatever stands before the first is a model's summary. */
    static Notes parse(String text) {
        String lines = "\n" + text.strip();
        Deque<List<Note>> digests = new ArrayDeque<>();
        int end = lines.length();
        for (int title = lines.lastIndexOf(TITLE_LINE);
                title >= 0;
                title = lines.lastIndexOf(TITLE_LINE, title - TITLE_LINE.length())) {
            Optional<List<Note>> digest =
                    notesIn(lines.substring(title + TITLE_LINE.length(), end).strip());
            if (digest.isEmpty()) {
                break;
            }
            digests.addFirst(digest.get());
            end = title;
        }
        String summary = lines.substring(0, end).strip();
        List<Note> notes = new ArrayList<>();
        for (List<Note> digest : digests) {
            boolean later = !notes.isEmpty();
            for (Note note : digest) {
                boolean secondTask = later && note.section() == Section.TASK;
                notes.add(secondTask ? new Note(Section.REQUESTS, note.seq(), note.text()) : note);
            }
        }
        return new Notes(summary.equals(NOTHING) ? "" : summary, notes);
    }

    /**
     * Notes at or after {@code seq} come from another session, where seqs meant other items. All seqs then become 0.
     */
    Notes before(long seq) {
        return notes.stream().allMatch(note -> note.seq() < seq)
                ? this
                : new Notes(
                        summary,
                        notes.stream()
                                .map(note -> new Note(note.section(), 0, note.text()))
                                .toList());
    }

    private static Optional<List<Note>> notesIn(String text) {
        List<Note> notes = new ArrayList<>();
        Optional<Section> section = Optional.empty();
        for (String line : text.lines().toList()) {
            Matcher note = NOTE.matcher(line);
            if (section.isPresent() && note.matches()) {
                notes.add(new Note(section.get(), Long.parseLong(note.group(1)), note.group(2)));
            } else {
                section = List.of(Section.values()).stream()
                        .filter(any -> any.heading.equals(line))
                        .findFirst();
                if (section.isEmpty()) {
                    return Optional.empty();
                }
            }
        }
        return Optional.of(notes);
    }

    List<Note> in(Section section) {
        return notes.stream()
                .filter(note -> note.section() == section)
                .sorted(Comparator.comparingLong(Note::seq))
                .toList();
    }

    String text() {
        if (notes.isEmpty()) {
            return summary.isEmpty() ? NOTHING : summary;
        }
        StringJoiner text = new StringJoiner("\n", summary.isEmpty() ? "" : summary + "\n\n", "").add(TITLE);
        for (Section section : Section.values()) {
            List<Note> lines = in(section);
            if (!lines.isEmpty()) {
                text.add(section.heading);
                lines.forEach(note -> text.add(note.line()));
            }
        }
        return text.toString();
    }
}

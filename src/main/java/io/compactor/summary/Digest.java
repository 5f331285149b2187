package io.compactor.summary;

import io.compactor.summary.Notes.Note;
import io.compactor.summary.Notes.Section;
import io.compactor.summary.text.Secrets;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Tokens;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * A summary made by code: the task, later requests, the model's replies, the latest steps with their outcomes, and open
 * errors, each with the seq of its original. When room runs out, the oldest notes of each section go first. It holds
 * no secret.
 */
public final class Digest {
    private static final String GAP = " … ";

    /** A note is clipped to fit only where it would be its section's only one, and has room to say something. */
    private static final int SHORTEST_NOTE = 6;

    private Digest() {}

    /**
     * What {@code passages} held, in at most {@code maxTokens} by our estimate. It folds in {@code previous}, which is
     * empty, an earlier digest or a model's summary. A model's summary that fits is kept whole, ahead of any note. Never
     * blank, so a budget below 1 gets one token.
     */
    public static String of(String previous, List<Passage> passages, int maxTokens) {
        long first = passages.stream()
                .filter(passage -> !passage.role().instructs())
                .mapToLong(Passage::seq)
                .findFirst()
                .orElse(Long.MAX_VALUE);
        Secrets secrets = new Secrets();
        List<Passage> masked = secrets.masked(passages);
        Notes all = NoteTaker.after(Notes.parse(secrets.masked(previous)).before(first), masked);
        if (Tokens.of(all.text()) <= maxTokens) {
            return all.text();
        }
        String summary = all.summary();
        if (Tokens.of(summary) > maxTokens) {
            summary = Clip.text(summary, all.notes().isEmpty() ? maxTokens : maxTokens - maxTokens / 8, GAP)
                    .strip();
        }
        // The estimate for a whole text can differ a little from the sum for its lines.
        int room = maxTokens - Tokens.of(summary + "\n\n" + Notes.TITLE);
        for (; room > 0; room -= 1 + room / 50) {
            Notes some = new Notes(summary, chosen(all, room));
            if (some.notes().isEmpty()) {
                break;
            }
            if (Tokens.of(some.text()) <= maxTokens) {
                return some.text();
            }
        }
        String bare = summary.isEmpty()
                ? Clip.text(mostImportant(all), maxTokens, GAP).strip()
                : summary;
        return bare.isEmpty() || Tokens.of(bare) > maxTokens ? Notes.NOTHING : bare;
    }

    /** The one note to show when there is no room for headings. */
    private static String mostImportant(Notes all) {
        return all.notes().stream()
                .min(Comparator.comparing(Note::section).thenComparing(Note::seq, Comparator.reverseOrder()))
                .map(Note::line)
                .orElse("");
    }

    /** Each section first gets a share of the room, and then in turn what the others left. */
    private static List<Note> chosen(Notes all, int room) {
        List<SectionBudget> budgets = List.of(
                new SectionBudget(all, Section.TASK, 15),
                new SectionBudget(all, Section.ERRORS, 10),
                new SectionBudget(all, Section.REQUESTS, 20),
                new SectionBudget(all, Section.STEPS, 35),
                new SectionBudget(all, Section.REPLIES, 20));
        int left = room;
        for (SectionBudget budget : budgets) {
            // A small budget is better spent on a few notes that say something than on a stub in each section.
            left -= budget.fill(Math.min(left, Math.max(40, (int) ((long) room * budget.percent / 100))));
        }
        for (SectionBudget budget : budgets) {
            left -= budget.fill(left);
        }
        return budgets.stream().flatMap(budget -> budget.kept().stream()).toList();
    }

    /** The newest notes of one section that have found room. */
    private static final class SectionBudget {
        private final List<Note> notes;
        private final Section section;
        private final int percent;
        private int first;

        SectionBudget(Notes all, Section section, int percent) {
            this.notes = new ArrayList<>(all.in(section));
            this.section = section;
            this.percent = percent;
            this.first = notes.size();
        }

        /** Takes older notes while they fit in {@code room}, and returns the tokens that they use. */
        int fill(int room) {
            int used = 0;
            while (first > 0) {
                boolean opens = first == notes.size();
                int heading = opens ? Tokens.of(section.heading) + 1 : 0;
                Note note = opens ? clipped(notes.get(first - 1), room - heading) : notes.get(first - 1);
                int cost = heading + costOf(note);
                if (used + cost > room) {
                    break;
                }
                used += cost;
                notes.set(--first, note);
            }
            return used;
        }

        List<Note> kept() {
            return notes.subList(first, notes.size());
        }

        private static Note clipped(Note note, int room) {
            int forText = room - costOf(new Note(note.section(), note.seq(), ""));
            return forText < SHORTEST_NOTE
                    ? note
                    : new Note(
                            note.section(),
                            note.seq(),
                            Clip.text(note.text(), forText, GAP).strip());
        }

        private static int costOf(Note note) {
            return Tokens.of(note.line()) + 1;
        }
    }
}

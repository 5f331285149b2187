package io.compactor.summary;

import io.compactor.summary.Notes.Note;
import io.compactor.summary.Notes.Section;
import io.compactor.summary.References.Kind;
import io.compactor.transcript.Marks;
import io.compactor.transcript.Part;
import io.compactor.transcript.Role;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Adds to a digest's notes what later passages held, with no regard for a budget. */
final class NoteTaker {
    private static final int TASK_CHARS = 1_500;
    private static final int REQUEST_CHARS = 400;
    private static final int REPLY_CHARS = 700;
    private static final int REMARK_CHARS = 240;
    private static final int CALL_CHARS = 140;
    private static final int OUTPUT_CHARS = 120;
    private static final int CAUSE_CHARS = 240;

    /** A shorter remark only announces the call after it. */
    private static final int SHORTEST_REMARK = 100;

    private static final int MOST_ERRORS = 5;

    /** An error that has not come up again in this many steps was solved in another way, or did not matter. */
    private static final int STEPS_UNTIL_STALE = 40;

    private static final String ARROW = " → ";

    /** What agents' clients put in user messages that no user wrote. */
    private static final Pattern INJECTED = Pattern.compile("<(system-reminder|environment_context|user_instructions"
            + "|turn_aborted|ide_[a-z_]{1,20}|local-command-[a-z]{1,20}|command-message)>");

    private static final List<String> NOTICES =
            List.of("# AGENTS.md instructions", "Caveat: The messages below", "[Request interrupted");
    private static final Pattern CHANGE_OF_DIRECTORY = Pattern.compile("^cd \\S{1,200} && ");

    private final List<Note> notes = new ArrayList<>();
    private final List<Note> errors = new ArrayList<>();
    private final List<Long> stepSeqs = new ArrayList<>();
    private boolean hasTask;

    private NoteTaker(Notes earlier) {
        earlier.notes().forEach(note -> (note.section() == Section.ERRORS ? errors : notes).add(note));
        earlier.in(Section.STEPS).forEach(step -> stepSeqs.add(step.seq()));
        hasTask = !earlier.summary().isEmpty() || !earlier.in(Section.TASK).isEmpty();
    }

    static Notes after(Notes earlier, List<Passage> passages) {
        NoteTaker taker = new NoteTaker(earlier);
        List<Passage> shown = FencedCommands.asCalls(passages);
        Iterator<Action> actions = Action.in(shown).iterator();
        for (int i = 0; i < shown.size(); i++) {
            Passage passage = shown.get(i);
            // In Responses, a remark and the call that it announces are two items.
            taker.words(passage, hasCall(passage) || (i + 1 < shown.size() && shown.get(i + 1).role().byModel()));
            passage.parts().stream().filter(Part.ToolCall.class::isInstance).forEach(call -> taker.action(actions.next()));
        }
        return new Notes(earlier.summary(), taker.all());
    }

    private static boolean hasCall(Passage passage) {
        return passage.parts().stream().anyMatch(Part.ToolCall.class::isInstance);
    }

    private List<Note> all() {
        if (stepSeqs.size() > STEPS_UNTIL_STALE) {
            errors.removeIf(error -> error.seq() < stepSeqs.get(stepSeqs.size() - STEPS_UNTIL_STALE));
        }
        notes.addAll(errors);
        return notes;
    }

    private void words(Passage passage, boolean goesOn) {
        StringJoiner joined = new StringJoiner(" ");
        for (Part part : passage.parts()) {
            if (part instanceof Part.Text said) {
                joined.add(passage.role() == Role.USER ? typed(said.text()) : said.text());
            } else if (part instanceof Part.Media media && passage.role() == Role.USER) {
                joined.add(Marks.media(media.kind()));
            }
        }
        String text = joined.toString();
        if (passage.role() == Role.USER || passage.role() == Role.INSTRUCTION) {
            boolean task = !hasTask && passage.role() == Role.USER;
            String line = Line.of(text, task ? TASK_CHARS : REQUEST_CHARS);
            hasTask |= add(task ? Section.TASK : Section.REQUESTS, passage.seq(), line) && task;
        } else if (!goesOn) {
            add(Section.REPLIES, passage.seq(), Line.of(text, REPLY_CHARS));
        } else if (text.length() >= SHORTEST_REMARK && !text.isBlank()) {
            add(Section.STEPS, passage.seq(), "said: " + Line.of(text, REMARK_CHARS));
        }
    }

    private boolean add(Section section, long seq, String line) {
        return !line.isEmpty() && notes.add(new Note(section, seq, line.strip()));
    }

    private static String typed(String text) {
        if (NOTICES.stream().anyMatch(text::startsWith)) {
            return "";
        }
        StringBuilder typed = new StringBuilder();
        Matcher tag = INJECTED.matcher(text);
        int at = 0;
        while (tag.find(at)) {
            String closing = "</" + tag.group(1) + ">";
            int end = text.indexOf(closing, tag.end());
            if (end < 0) {
                break;
            }
            typed.append(text, at, tag.start());
            at = end + closing.length();
        }
        return typed.append(text, at, text.length()).toString();
    }

    private void action(Action action) {
        List<FileAccess> files = action.arguments().commands().stream().anyMatch(command -> command.contains(" "))
                ? List.of()
                : FileAccess.by(action);
        boolean onFiles = !files.isEmpty() && files.stream().allMatch(file -> Names.isFile(file.path()));
        String call = Line.of(action.tool(), 60) + ": " + Line.of(target(action, onFiles ? files : List.of()), CALL_CHARS);
        String key = call.replace('→', '>').strip() + ARROW;
        Outcome outcome = action.outcome();
        if (outcome == null) {
            add(Section.STEPS, action.seq(), key + "no result yet");
        } else {
            errors.removeIf(error -> error.text().startsWith(key));
            if (outcome.failed()) {
                errors.add(new Note(Section.ERRORS, action.seq(), (key + failure(outcome, CAUSE_CHARS))));
                errors.subList(0, Math.max(0, errors.size() - MOST_ERRORS)).clear();
                add(Section.STEPS, action.seq(), key + failure(outcome, OUTPUT_CHARS));
            } else {
                boolean routine = onFiles && files.stream().noneMatch(file -> file.kind() == Kind.FILE);
                String gist = routine ? "" : outcome.gist(OUTPUT_CHARS);
                add(Section.STEPS, action.seq(), key + (gist.isEmpty() ? "ok" : gist));
            }
        }
        stepSeqs.add(action.seq());
    }

    private static String failure(Outcome outcome, int chars) {
        return ("FAILED " + outcome.gist(chars)).strip();
    }

    /** What a call was about: its files, else its commands, else all its arguments. */
    private static String target(Action action, List<FileAccess> files) {
        List<String> commands = action.arguments().commands();
        boolean searches = action.arguments().values().stream().anyMatch(value -> value.key().equals("pattern"));
        if (!files.isEmpty() && !searches) {
            return (String.join(" ", commands) + " "
                    + files.stream().map(FileAccess::path).distinct().collect(Collectors.joining(" ")));
        }
        if (commands.stream().anyMatch(command -> command.contains(" "))) {
            return CHANGE_OF_DIRECTORY.matcher(String.join("; ", commands)).replaceFirst("");
        }
        return action.arguments().text();
    }
}

package io.compactor.summary;

import io.compactor.summary.Notes.Note;
import io.compactor.summary.Notes.Section;
import io.compactor.summary.calls.Action;
import io.compactor.summary.calls.FencedCommands;
import io.compactor.summary.calls.FileAccess;
import io.compactor.summary.calls.Outcome;
import io.compactor.summary.text.OneLine;
import io.compactor.transcript.Marks;
import io.compactor.transcript.Part;
import io.compactor.transcript.Role;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Adds to a digest's notes what later passages held, with no regard for a budget. */
final class NoteTaker {
    private static final int TASK_CHARS = 1_500;
    private static final int REQUEST_CHARS = 400;
    private static final int REPLY_CHARS = 700;
    private static final int REMARK_CHARS = 240;
    private static final int TOOL_CHARS = 60;
    private static final int CALL_CHARS = 140;
    private static final int OUTPUT_CHARS = 120;
    private static final int CAUSE_CHARS = 240;

    /** A remark of fewer characters only announces the call after it, and gets no note. */
    private static final int SHORTEST_REMARK = 100;

    private static final int MOST_ERRORS = 5;

    /** An error that has not come up again in this many steps was solved in another way, or did not matter. */
    private static final int STEPS_UNTIL_STALE = 40;

    private static final String ARROW = " → ";
    private static final String FAILED = "FAILED ";

    /** What agents' clients put in user messages that no user wrote. */
    private static final Pattern INJECTED = Pattern.compile("<(system-reminder|environment_context|user_instructions"
            + "|turn_aborted|ide_[a-z_]{1,20}|local-command-[a-z]{1,20}|command-message)>");

    private static final List<String> NOTICES =
            List.of("# AGENTS.md instructions", "Caveat: The messages below", "[Request interrupted");

    /** A greeting or a bare slash command comes before the task. */
    private static final Pattern OPENER = Pattern.compile(
            "\\s*+(?:[!-~]{1,12}|<command-name>[^<]*+</command-name>\\s*+<command-args></command-args>)\\s*+");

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
            taker.words(
                    passage,
                    hasCall(passage)
                            || (i + 1 < shown.size() && shown.get(i + 1).role().byModel()));
            passage.parts().stream()
                    .filter(Part.ToolCall.class::isInstance)
                    .forEach(call -> taker.action(actions.next()));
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
        // Of notes that say the same, as when an agent polls, the newest is enough.
        Map<Note, Note> distinct = new LinkedHashMap<>();
        for (Note note : notes) {
            Note anywhere = new Note(note.section(), 0, note.text());
            distinct.remove(anywhere);
            distinct.put(anywhere, note);
        }
        return Stream.concat(distinct.values().stream(), errors.stream()).toList();
    }

    private void words(Passage passage, boolean turnContinues) {
        if (passage.role().instructs()) {
            return; // Instructions stay in the context themselves.
        }
        StringJoiner joined = new StringJoiner(" ");
        for (Part part : passage.parts()) {
            if (part instanceof Part.Text said) {
                joined.add(passage.role() == Role.USER ? typed(said.text()) : said.text());
            } else if (part instanceof Part.Media media && passage.role() == Role.USER) {
                joined.add(Marks.media(media.kind()));
            }
        }
        String text = joined.toString();
        if (passage.role() == Role.USER) {
            boolean task = !hasTask && !OPENER.matcher(text).matches();
            String line = OneLine.of(text, task ? TASK_CHARS : REQUEST_CHARS);
            hasTask |= add(task ? Section.TASK : Section.REQUESTS, passage.seq(), line) && task;
        } else if (!turnContinues) {
            add(Section.REPLIES, passage.seq(), OneLine.of(text, REPLY_CHARS));
        } else if (text.length() >= SHORTEST_REMARK && !text.isBlank()) {
            add(Section.STEPS, passage.seq(), "said: " + OneLine.of(text, REMARK_CHARS));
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
        List<FileAccess> files = FileAccess.by(action);
        String call = OneLine.of(action.tool(), TOOL_CHARS) + ": " + OneLine.of(target(action, files), CALL_CHARS);
        String key = call.replace('→', '>').strip() + ARROW;
        Part.ToolResult result = action.result();
        stepSeqs.add(action.seq());
        if (result == null) {
            add(Section.STEPS, action.seq(), key + "no result yet");
            return;
        }
        Outcome outcome = Outcome.of(result);
        errors.removeIf(error -> error.text().startsWith(key));
        String excerpt = !outcome.failed() && onlyTouchesFiles(action, files) ? "" : outcome.excerpt(OUTPUT_CHARS);
        String ending = outcome.failed() ? FAILED + excerpt : excerpt;
        add(Section.STEPS, action.seq(), key + (ending.isEmpty() ? "ok" : ending));
        // A failure with no output, such as a search that finds nothing, leaves nothing to fix.
        if (outcome.failed() && !excerpt.isEmpty()) {
            errors.add(new Note(Section.ERRORS, action.seq(), key + outcome.excerpt(CAUSE_CHARS)));
            errors.subList(0, Math.max(0, errors.size() - MOST_ERRORS)).clear();
        }
    }

    /** The first words of a file, or of a confirmation, say nothing that the path does not. */
    private static boolean onlyTouchesFiles(Action action, List<FileAccess> files) {
        List<String> commands = action.arguments().commands();
        return !files.isEmpty()
                && files.stream().allMatch(file -> file.kind().isAccess())
                && commands.size() <= 1
                && commands.stream().noneMatch(command -> command.chars().anyMatch(c -> ";|&\n".indexOf(c) >= 0));
    }

    /** What a call was about: its shell commands, else the files that it read or changed, else all its arguments. */
    private static String target(Action action, List<FileAccess> files) {
        String commands = String.join("; ", action.arguments().commands());
        if (commands.contains(" ") && !commands.startsWith("apply_patch")) {
            return CHANGE_OF_DIRECTORY.matcher(commands).replaceFirst("");
        }
        if (files.stream().anyMatch(file -> file.kind().isAccess())) {
            String paths = files.stream().map(FileAccess::path).distinct().collect(Collectors.joining(" "));
            return commands.contains(" ") ? paths : commands + " " + paths;
        }
        return action.arguments().text();
    }
}

package io.compactor.summary.calls;

import io.compactor.summary.text.OneLine;
import io.compactor.transcript.Json;
import io.compactor.transcript.Part;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How a call ended. {@code output} is its result without the wrapping that agents' shells put around it. */
public record Outcome(boolean failed, String output) {
    /** A status line counts only this close to an end of the output. Further in, the output merely quotes one. */
    private static final int EDGE = 200;

    private static final int MOST_READ = 20_000;

    private static final Pattern EXIT_CODE = Pattern.compile(
            "(?m)(?:^(?:(?:process|command) exited with|exit) (?:code|status):? |^<returncode>|\"exit_?code\": ?)"
                    + "(-?\\d{1,4})");
    private static final Pattern FAILURE = Pattern.compile(
            "(?i)\\s*+(?:(?:error|fatal|failed|exception)\\s?:|traceback \\(|script failed|<tool_use_error>"
                    + "|\\{\\s*+\"error\": ?[\"{])");
    private static final Pattern PREAMBLE = Pattern.compile("(?m)^(?:Output:|<output>|OBSERVATION:)\\R");
    private static final Pattern WRAPPING =
            Pattern.compile("(?=[<\\e(EC])(?:</?(?:output|tool_use_error)>|\\e\\[[0-9;]{0,12}m|\\(no output\\)"
                    + "|(?m:^(?:Error: )?(?:Command exited with|Exit) code \\d{1,4}$))");
    /** Each match of {@link #WRAPPING} holds one of these, which are far quicker to look for. */
    private static final List<String> WRAPPING_SIGNS =
            List.of("output>", "tool_use_error>", "\033", "(no output)", " code ");

    private static final Pattern CAUSE = Pattern.compile(
            "(?i)error\\b|exception\\b|\\bfail|\\bfatal\\b|\\bpanic|\\bdenied\\b|not found|no such |\\bcannot\\b");

    public static Outcome of(Part.ToolResult result) {
        String text = result.text();
        String head = text.substring(0, Math.min(EDGE, text.length()));
        String ends = (head + "\n" + text.substring(Math.max(0, text.length() - EDGE))).toLowerCase(Locale.ROOT);
        Matcher exit = EXIT_CODE.matcher(ends);
        boolean exited = (ends.contains("exit") || ends.contains("<returncode>")) && exit.find();
        boolean failed = exited
                ? Integer.parseInt(exit.group(1)) != 0
                : FAILURE.matcher(head).lookingAt();
        Matcher preamble = PREAMBLE.matcher(head);
        return new Outcome(result.error() || failed, preamble.find() ? text.substring(preamble.end()) : text);
    }

    /** One line of about {@code chars}: for a failure its cause, and otherwise how the output starts and ends. */
    public String excerpt(int chars) {
        String text = OneLine.ends(unwrapped(), MOST_READ);
        if (WRAPPING_SIGNS.stream().anyMatch(text::contains)) {
            text = WRAPPING.matcher(text).replaceAll("");
        }
        if (failed && text.length() > chars) {
            List<String> causes = text.lines()
                    .filter(line -> CAUSE.matcher(line).find())
                    .distinct()
                    .toList();
            if (!causes.isEmpty()) {
                return OneLine.of(String.join(" | ", causes), chars);
            }
        }
        return OneLine.of(text, chars);
    }

    private String unwrapped() {
        return output.startsWith("{\"") && output.contains("\"output\":")
                ? Json.objectIn(output)
                        .map(json -> json.path("output").asText(output))
                        .orElse(output)
                : output;
    }
}

package io.compactor.summary.calls;

import io.compactor.summary.Passage;
import io.compactor.transcript.Json;
import io.compactor.transcript.Part;
import io.compactor.transcript.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Some agents have no tools: the model writes a command in a fenced block, and its output comes back as a user message.
 * This shows such an exchange as a call and a result, so that output is not taken for a request.
 */
public final class FencedCommands {
    private static final String ID = "fenced";
    private static final Pattern FENCE = Pattern.compile("```(?:bash|sh|shell)\\R");
    private static final Pattern OUTPUT = Pattern.compile("(?i)\\s*+(?:<returncode>|<output>|observation:|exit code)");

    private FencedCommands() {}

    public static List<Passage> asCalls(List<Passage> passages) {
        List<Passage> shown = new ArrayList<>(passages);
        for (int i = 0; i < shown.size(); i++) {
            Passage passage = shown.get(i);
            if (passage.role() == Role.USER
                    && passage.parts().size() == 1
                    && passage.parts().get(0) instanceof Part.Text said
                    && OUTPUT.matcher(said.text()).lookingAt()) {
                Passage call = i > 0 ? withCall(shown.get(i - 1)) : passage;
                if (i == 0 || !call.equals(shown.get(i - 1))) {
                    shown.set(Math.max(0, i - 1), call);
                    Part result = new Part.ToolResult(ID, said.text(), false);
                    shown.set(i, new Passage(passage.seq(), Role.RESULT, List.of(result)));
                }
            }
        }
        return shown;
    }

    private static Passage withCall(Passage passage) {
        List<Part> parts = new ArrayList<>();
        for (Part part : passage.parts()) {
            if (passage.role() != Role.MODEL || !(part instanceof Part.Text said && split(said.text(), parts))) {
                parts.add(part);
            }
        }
        return new Passage(passage.seq(), passage.role(), parts);
    }

    private static boolean split(String text, List<Part> parts) {
        Matcher fence = FENCE.matcher(text);
        int close = text.lastIndexOf("```");
        if (!fence.find() || close < fence.end()) {
            return false;
        }
        String command = text.substring(fence.end(), close);
        parts.add(new Part.Text(text.substring(0, fence.start()) + text.substring(close + 3)));
        parts.add(new Part.ToolCall(
                ID, "bash", Json.object().put("command", command).toString()));
        return true;
    }
}

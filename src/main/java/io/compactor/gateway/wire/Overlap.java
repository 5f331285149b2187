package io.compactor.gateway.wire;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Role;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the items that a compaction item keeps and that the client sends as well, clipped or in a newer edition. */
final class Overlap {
    /** What we and clients write in place of what is left out, such as Codex's "…12 tokens truncated…". */
    private static final Pattern CLIP_MARK =
            Pattern.compile("[\\[…][^\\[\\]…\n]{0,40}(?:clipped|truncated|omitted|not shown)[^\\[\\]…\n]{0,40}[\\]…]");

    private static final String TOOLS = "tools";

    /** One request, as the compaction item keeps it and as the client sends it. */
    record Pair(InputItem kept, InputItem sent) {}

    /** A request's text, with what stands before its first clip mark and after its last. Both are empty without one. */
    private record Wording(InputItem item, String text, String head, String tail) {
        static Wording of(InputItem item) {
            String text = item.text();
            List<MatchResult> marks = CLIP_MARK.matcher(text).results().toList();
            return marks.isEmpty()
                    ? new Wording(item, text.strip(), "", "")
                    : new Wording(
                            item,
                            text.strip(),
                            text.substring(0, marks.get(0).start()).strip(),
                            text.substring(marks.get(marks.size() - 1).end()).strip());
        }

        boolean isClipOf(Wording whole) {
            return !(head.isEmpty() && tail.isEmpty())
                    && !text.equals(whole.text)
                    && whole.text.startsWith(head)
                    && whole.text.endsWith(tail);
        }
    }

    private Overlap() {}

    /**
     * The requests of which one side has a clipped copy. Each is in one pair at most, and the newest are paired first,
     * since those are the ones that a client keeps.
     */
    static List<Pair> clippedRequests(List<InputItem> kept, List<InputItem> sent) {
        List<Wording> unpaired = requestsOnlyIn(sent, kept);
        List<Pair> pairs = new ArrayList<>();
        for (Wording ours : requestsOnlyIn(kept, sent)) {
            for (int i = 0; i < unpaired.size(); i++) {
                if (ours.isClipOf(unpaired.get(i)) || unpaired.get(i).isClipOf(ours)) {
                    pairs.add(new Pair(ours.item(), unpaired.remove(i).item()));
                    break;
                }
            }
        }
        return pairs;
    }

    /** Newest first. */
    private static List<Wording> requestsOnlyIn(List<InputItem> items, List<InputItem> others) {
        Set<Object> shared = InputItem.identities(others);
        List<Wording> requests = items.stream()
                .filter(item -> item.isRequest() && !shared.contains(item.identity()))
                .map(Wording::of)
                .collect(Collectors.toCollection(ArrayList::new));
        Collections.reverse(requests);
        return requests;
    }

    /**
     * The kept settings that the client has replaced. New tools replace the first list of tools, which is the one that a
     * client puts before each request. Any other setting is replaced once new ones set all that it sets.
     */
    static List<InputItem> replacedSettings(CompactionItem item, List<InputItem> sent) {
        Set<Object> known = InputItem.identities(item.kept());
        known.addAll(InputItem.identities(item.tail()));
        List<InputItem> fresh =
                settings(sent).filter(one -> !known.contains(one.identity())).toList();
        if (fresh.isEmpty()) {
            return List.of();
        }
        Set<Object> setAnew = fresh.stream().flatMap(Overlap::subjects).collect(Collectors.toSet());
        List<InputItem> replaced = settings(item.kept())
                .filter(old -> subjects(old).allMatch(setAnew::contains))
                .collect(Collectors.toCollection(ArrayList::new));
        if (fresh.stream().anyMatch(Overlap::listsTools)) {
            settings(item.kept()).filter(Overlap::listsTools).findFirst().ifPresent(replaced::add);
        }
        Set<Object> stillSent = InputItem.identities(sent);
        replaced.removeIf(old -> stillSent.contains(old.identity()));
        return replaced;
    }

    private static Stream<InputItem> settings(List<InputItem> items) {
        return items.stream().filter(item -> item.role() == Role.SETTING);
    }

    private static boolean listsTools(InputItem setting) {
        return setting.tree().path(TOOLS).isArray();
    }

    /** What a setting sets: its tools by name, or else its fields. */
    private static Stream<Object> subjects(InputItem setting) {
        JsonNode tree = setting.withoutBookkeeping();
        return listsTools(setting)
                ? tree.path(TOOLS).valueStream().map(tool -> tool.has("name") ? tool.path("name") : tool)
                : tree.propertyStream().map(field -> List.of(tree.path("type"), field.getKey()));
    }
}

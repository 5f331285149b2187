package io.compactor.summary.state;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.compactor.summary.calls.Action;
import io.compactor.summary.text.OneLine;
import io.compactor.transcript.Part;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Follows the calls by which an agent keeps a to-do list or writes a plan, whole or one item at a time. */
final class Plans {
    static final String OPEN = "pending";

    private static final int ITEM_CHARS = 300;
    private static final int PLAN_CHARS = 8_000;
    private static final int MOST_ITEMS = 200;

    /** Some agents call their tools from a script, with an object literal. */
    private static final ObjectMapper LITERALS = JsonMapper.builder()
            .enable(
                    JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES,
                    JsonReadFeature.ALLOW_SINGLE_QUOTES,
                    JsonReadFeature.ALLOW_TRAILING_COMMA)
            .build();

    private static final Pattern CALL_IN_SCRIPT =
            Pattern.compile("\\btools\\.(\\w{0,30}(?:plan|[Tt]odo)\\w{0,30})\\(\\s*(?=\\{)");
    private static final Pattern PLAN_WORD =
            Pattern.compile("\\b(?:to ?do\\w*|(?:sub)?tasks?|plan(?:ning|ner)?|checklist)\\b");
    private static final Pattern LIST_KEY = Pattern.compile("to ?dos?(?: list)?|checklist|task progress");
    private static final Pattern POSSIBLE_LIST_KEY = Pattern.compile("plan|steps|(?:sub)?tasks|task list");
    private static final Pattern ITEM_TOOL = Pattern.compile("(?:\\w+ )?(?:task|todo)s?(?: \\w+)?");
    private static final Pattern STATUS = Pattern.compile(
            "pending|todo|open|not.started|in.progress|active|doing|blocked|done|completed?|finished|cancell?ed|skipped");
    private static final Pattern CLOSED = Pattern.compile("done|completed?|finished|closed|cancell?ed|skipped|deleted");
    private static final Pattern CHECKBOX = Pattern.compile("(?m)^[ \\t]*+(?:[-*]|\\d+[.)])? ?\\[(.)] (.+)");
    private static final Pattern NUMBER = Pattern.compile("(?i)(?:#|\\bid\\W{1,4})([\\w-]{1,40})");
    private static final List<String> TEXT_KEYS =
            List.of("content", "step", "subject", "title", "task", "text", "todo", "item", "name", "description");
    private static final List<String> ID_KEYS = List.of("id", "taskId", "task_id", "todo_id");

    private final List<String> named;
    private final List<Fact> todos = new ArrayList<>();
    private final List<Fact> plan = new ArrayList<>();
    private final Set<Fact.Kind> replaced = EnumSet.noneOf(Fact.Kind.class);

    /** {@code named} are the tools that the policy adds. */
    Plans(List<Fact> earlier, List<String> named) {
        this.named = named;
        earlier.stream().filter(fact -> fact.kind() == Fact.Kind.TODO).forEach(todos::add);
        earlier.stream().filter(fact -> fact.kind() == Fact.Kind.PLAN).forEach(plan::add);
    }

    static boolean isOpen(Fact todo) {
        return !CLOSED.matcher(todo.status()).matches();
    }

    List<Fact> facts() {
        List<Fact> facts = new ArrayList<>(plan);
        facts.addAll(todos);
        return facts;
    }

    /** The kinds whose earlier facts are of no more use: they have been replaced, or no item is open. */
    Set<Fact.Kind> outdated() {
        Set<Fact.Kind> kinds = new HashSet<>(replaced);
        if (todos.stream().noneMatch(Plans::isOpen)) {
            kinds.add(Fact.Kind.TODO);
        }
        return kinds;
    }

    void follow(long seq, Part.ToolCall call, Action action) {
        if (action.failed()) {
            return;
        }
        String result = action.result() == null ? "" : action.result().text();
        boolean isNamed = named.contains(call.name());
        if (call.arguments().stripLeading().startsWith("{")) {
            if (follow(seq, isNamed ? "plan" : Questions.words(call.name()), parsed(call.arguments()), result)) {
                return;
            }
        } else {
            for (Matcher inner = CALL_IN_SCRIPT.matcher(call.arguments()); inner.find(); ) {
                follow(
                        seq,
                        Questions.words(inner.group(1)),
                        parsed(call.arguments().substring(inner.end())),
                        "");
            }
        }
        if (isNamed) {
            String arguments = action.arguments().text();
            setPlan(seq, arguments.isBlank() ? result : arguments);
        }
    }

    /** Returns whether the call had one of the known shapes. */
    private boolean follow(long seq, String tool, JsonNode arguments, String result) {
        boolean plans = PLAN_WORD.matcher(tool).find();
        for (Map.Entry<String, JsonNode> field : arguments.properties()) {
            String key = Questions.words(field.getKey());
            boolean isList = LIST_KEY.matcher(key).matches();
            boolean mayBeList = isList || POSSIBLE_LIST_KEY.matcher(key).matches();
            JsonNode value = field.getValue();
            if (!mayBeList && !plans) {
                continue;
            }
            if (value.isTextual()
                    && value.asText().startsWith("[")
                    && parsed(value.asText()).isArray()) {
                value = parsed(value.asText());
            }
            // A tool that runs a task may be given its steps, too.
            boolean stepsOfATask = key.equals("steps") && tool.contains("task");
            boolean surely = isList || (plans && !stepsOfATask && (mayBeList || key.equals("items")));
            List<Fact> items =
                    value.isArray() ? listed(seq, value, surely) : isList ? checked(seq, value.asText()) : List.of();
            if (!items.isEmpty() || (surely && value.isArray() && value.isEmpty())) {
                boolean adds = arguments.path("merge").asBoolean()
                        || (tool + " " + text(arguments, List.of("action", "operation")))
                                .matches(".*\\b(?:add|append)\\b.*");
                if (!adds) {
                    todos.clear();
                    replaced.add(Fact.Kind.TODO);
                }
                items.forEach(this::put);
                return true;
            }
            // A subscription has a `plan` too, but no sentence in it.
            if (key.equals("plan") && value.isTextual() && value.asText().split("\\s+", 9).length > (plans ? 3 : 8)) {
                setPlan(seq, value.asText());
                return true;
            }
        }
        return ITEM_TOOL.matcher(tool).matches() && followOne(seq, tool, arguments, result);
    }

    private boolean followOne(long seq, String tool, JsonNode arguments, String result) {
        String verb = tool + " " + text(arguments, List.of("action", "operation"));
        Fact item = item(seq, arguments);
        if (verb.matches(".*\\b(?:create|add)\\b.*") && !item.text().isEmpty()) {
            Matcher number = NUMBER.matcher(result);
            String id = item.id().isEmpty() && number.find() ? number.group(1) : item.id();
            put(new Fact(Fact.Kind.TODO, seq, item.text(), 0, id, item.status().isEmpty() ? OPEN : item.status()));
            return true;
        }
        Optional<Fact> known = known(item.id());
        if (known.isEmpty()) {
            return false;
        }
        String status = verb.matches(".*\\b(?:complete|done|finish|close)\\b.*")
                ? "completed"
                : verb.matches(".*\\b(?:delete|remove)\\b.*")
                        ? "deleted"
                        : verb.endsWith("toggle") ? isOpen(known.get()) ? "completed" : OPEN : item.status();
        // An update may bring a longer description, which is no new title.
        String title = OneLine.of(text(arguments, TEXT_KEYS.subList(0, TEXT_KEYS.size() - 1)), ITEM_CHARS);
        put(new Fact(Fact.Kind.TODO, seq, title, 0, item.id(), status));
        return true;
    }

    private Optional<Fact> known(String id) {
        return todos.stream()
                .filter(todo -> !id.isEmpty() && todo.id().equals(id))
                .findFirst();
    }

    /** Adds an item, or changes those fields of the one with its id that it has. */
    private void put(Fact item) {
        Fact old = known(item.id()).orElse(null);
        String text = item.text().isEmpty() && old != null ? old.text() : item.text();
        String status = !item.status().isEmpty() ? item.status() : old != null ? old.status() : OPEN;
        Fact changed = new Fact(Fact.Kind.TODO, item.seq(), text, 0, item.id(), status);
        if (old != null) {
            todos.set(todos.indexOf(old), changed);
        } else if (!text.isEmpty()) {
            todos.add(changed);
        }
        if (todos.size() > MOST_ITEMS) {
            todos.remove(
                    todos.stream().filter(todo -> !isOpen(todo)).findFirst().orElse(changed));
        }
    }

    private void setPlan(long seq, String text) {
        if (!text.isBlank()) {
            plan.clear();
            replaced.add(Fact.Kind.PLAN);
            plan.add(Fact.of(Fact.Kind.PLAN, seq, OneLine.of(text, PLAN_CHARS), 0));
        }
    }

    /** Unless it is {@code surely} a to-do list, every element must have a text and a status that steps have. */
    private static List<Fact> listed(long seq, JsonNode array, boolean surely) {
        List<Fact> items = array.valueStream()
                .limit(5L * MOST_ITEMS)
                .map(element -> item(seq, element))
                .toList();
        boolean steps = items.stream()
                .allMatch(item -> surely
                        ? !item.text().isEmpty() || !item.id().isEmpty()
                        : !item.text().isEmpty()
                                && STATUS.matcher(item.status()).matches());
        return steps ? items : List.of();
    }

    private static List<Fact> checked(long seq, String markdown) {
        return CHECKBOX.matcher(markdown)
                .results()
                .limit(5L * MOST_ITEMS)
                .map(box -> new Fact(
                        Fact.Kind.TODO,
                        seq,
                        OneLine.of(box.group(2), ITEM_CHARS),
                        0,
                        "",
                        box.group(1).equals(" ")
                                ? OPEN
                                : box.group(1).equalsIgnoreCase("x") ? "completed" : "in_progress"))
                .toList();
    }

    private static Fact item(long seq, JsonNode node) {
        String flag = text(node, List.of("done", "completed", "checked"));
        String status = flag.equals("true")
                ? "completed"
                : flag.equals("false") ? OPEN : text(node, List.of("status", "state"));
        return new Fact(
                Fact.Kind.TODO,
                seq,
                OneLine.of(node.isTextual() ? node.asText() : text(node, TEXT_KEYS), ITEM_CHARS),
                0,
                word(text(node, ID_KEYS)),
                word(status).toLowerCase(Locale.ROOT));
    }

    private static String word(String text) {
        return text.substring(0, Math.min(40, text.length())).replaceAll("[^\\w.-]", "_");
    }

    private static String text(JsonNode node, List<String> keys) {
        return keys.stream()
                .map(key -> node.path(key).asText(""))
                .filter(text -> !text.isBlank())
                .findFirst()
                .orElse("");
    }

    private static JsonNode parsed(String text) {
        try {
            return LITERALS.readTree(text);
        } catch (IOException | NumberFormatException e) {
            return MissingNode.getInstance();
        }
    }
}

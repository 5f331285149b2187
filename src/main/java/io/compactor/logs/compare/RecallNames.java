package io.compactor.logs.compare;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What reference recall counts as a reference: a file name, a camelCase or snake_case symbol, or an id. */
final class RecallNames {
    private static final Pattern WORD = Pattern.compile("\\w[\\w.-]{3,78}\\w");
    private static final Set<String> EXTENSIONS = Set.of(
            "py", "go", "rs", "ts", "tsx", "js", "mjs", "java", "md", "json", "jsonl", "yml", "yaml", "toml", "sh",
            "css", "html", "txt", "pkl");
    private static final Pattern SEPARATOR = Pattern.compile("[.-]");
    private static final Pattern WORD_BOUNDARY = Pattern.compile("\\p{Lower}\\p{Upper}|\\p{Alnum}_\\p{Alnum}");
    private static final int SHORTEST = 6;
    private static final int LONGEST_ID = 40;
    /** Fields that a model doesn't read as text. */
    private static final Set<String> NOT_TEXT = Set.of(
            "type",
            "role",
            "id",
            "call_id",
            "tool_call_id",
            "tool_use_id",
            "data",
            "image_url",
            "signature",
            "encrypted_content",
            "internal_chat_message_metadata_passthrough");

    private RecallNames() {}

    /** The references anywhere in an item. */
    static Set<String> in(JsonNode item) {
        Set<String> names = new HashSet<>();
        collect(item, names);
        return names;
    }

    /** The references in the arguments of an item's tool calls, in any format. */
    static Set<String> inCalls(JsonNode item) {
        Set<String> names = new HashSet<>();
        collect(item.path("arguments"), names);
        collect(item.path("input"), names);
        item.path("tool_calls").forEach(call -> collect(call.path("function").path("arguments"), names));
        item.path("content").forEach(block -> collect(block.path("input"), names));
        return names;
    }

    private static void collect(JsonNode value, Set<String> names) {
        if (value.isTextual()) {
            // Arguments are JSON inside a string, where an escape would stick to the word after it.
            Matcher words = WORD.matcher(value.textValue().replace("\\n", " ").replace("\\t", " "));
            while (words.find()) {
                addWord(words.group(), names);
            }
        } else if (value.isArray()) {
            value.forEach(element -> collect(element, names));
        } else {
            for (Map.Entry<String, JsonNode> field : value.properties()) {
                if (!NOT_TEXT.contains(field.getKey())) {
                    collect(field.getValue(), names);
                }
            }
        }
    }

    private static void addWord(String word, Set<String> names) {
        int dot = word.lastIndexOf('.');
        if (dot > 0 && EXTENSIONS.contains(word.substring(dot + 1)) && !word.contains("..")) {
            names.add(word);
            return;
        }
        for (String part : SEPARATOR.split(word, -1)) {
            if (part.length() >= SHORTEST && (WORD_BOUNDARY.matcher(part).find() || isId(part))) {
                names.add(part);
            }
        }
    }

    private static boolean isId(String part) {
        long digits = part.chars().filter(Character::isDigit).count();
        return part.length() <= LONGEST_ID && part.indexOf('_') < 0 && digits > 0 && digits < part.length();
    }
}

package io.compactor.transcript.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;

/** Call ids and tool names that every provider takes. One that they all take already stays as it is. */
final class Names {
    private static final Pattern REFUSED = Pattern.compile("[^a-zA-Z0-9_-]");
    private static final int LONGEST_ID = 40;
    private static final int LONGEST_NAME = 64;
    private static final int HASH_LENGTH = 8;

    private final Set<String> used = new HashSet<>();

    /** No two calls of a transcript get the same id. */
    String newCallId(String original) {
        String id = fitted(original, LONGEST_ID);
        for (int count = used.size(); !used.add(id); count++) {
            id = fitted(original + "_" + count, LONGEST_ID);
        }
        return id;
    }

    static String ofTool(String name) {
        return fitted(name, LONGEST_NAME);
    }

    /** The hash keeps apart the names that differ only in what is cut or replaced. */
    private static String fitted(String name, int longest) {
        String plain = REFUSED.matcher(name).replaceAll("_");
        if (plain.equals(name) && !name.isEmpty() && name.length() <= longest) {
            return name;
        }
        String hash = UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString().substring(0, HASH_LENGTH);
        return plain.substring(0, Math.min(plain.length(), longest - HASH_LENGTH - 1)) + "_" + hash;
    }
}

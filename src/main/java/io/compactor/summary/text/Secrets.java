package io.compactor.summary.text;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.compactor.summary.Passage;
import io.compactor.transcript.Part;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Keeps secrets out of what code writes. A value that one passage shows to be a secret is also masked where another
 * repeats it with nothing around it.
 */
public final class Secrets {
    private static final int MOST_REMEMBERED = 10_000;
    private static final int LONGEST_REMEMBERED = 200;

    /** A compaction masks the same texts for its references, its state and its digest. A scan lives as long as its text. */
    private static final Map<String, Scan> SCANS = Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<String, Scan>build()
            .asMap();

    private final Set<String> words = new HashSet<>();

    /** It must not keep its text alive. So {@code masked} is null if nothing is, and the secrets are copies. */
    private record Scan(@Nullable String masked, List<String> secrets) {
        static Scan of(String text) {
            List<String> secrets = new ArrayList<>(0);
            String masked = SecretScanner.masked(text, secret -> secrets.add(String.valueOf(secret.toCharArray())));
            return new Scan(secrets.isEmpty() ? null : masked, secrets);
        }
    }

    /** Whether the passages show a secret that would be masked in others too. */
    public static boolean areShownBy(List<Passage> passages) {
        Secrets secrets = new Secrets();
        changed(passages, secrets::scanned);
        return !secrets.words.isEmpty();
    }

    public List<Passage> masked(List<Passage> passages) {
        List<Passage> scanned = changed(passages, this::scanned);
        return words.isEmpty() ? scanned : changed(scanned, this::withoutRemembered);
    }

    public String masked(String text) {
        return withoutRemembered(SecretScanner.masked(text, this::remember));
    }

    public boolean areIn(String text) {
        return !masked(text).equals(text);
    }

    private String scanned(String text) {
        Scan scan = SCANS.computeIfAbsent(text, Scan::of);
        scan.secrets.forEach(this::remember);
        return Objects.requireNonNullElse(scan.masked, text);
    }

    private void remember(String secret) {
        for (String word : secret.split("[^\\w-]+", 20)) {
            if (words.size() < MOST_REMEMBERED
                    && word.length() <= LONGEST_REMEMBERED
                    && SecretScanner.looksGenerated(word)) {
                words.add(word);
            }
        }
    }

    private String withoutRemembered(String text) {
        StringBuilder out = new StringBuilder();
        int copied = 0;
        int at = 0;
        while (at < text.length() && !words.isEmpty()) {
            int end = SecretScanner.endOfWord(text, at);
            if (end - at >= SecretScanner.SHORTEST_GENERATED && words.contains(text.substring(at, end))) {
                out.append(text, copied, at).append(SecretScanner.MARK);
                copied = end;
            }
            at = end > at ? end : SecretScanner.afterGap(text, at);
        }
        return copied == 0 ? text : out.append(text, copied, text.length()).toString();
    }

    private static List<Passage> changed(List<Passage> passages, UnaryOperator<String> change) {
        return passages.stream()
                .map(passage -> passage.withParts(passage.parts().stream()
                        .map(part -> changed(part, change))
                        .toList()))
                .toList();
    }

    private static Part changed(Part part, UnaryOperator<String> change) {
        if (part instanceof Part.Text said) {
            return new Part.Text(change.apply(said.text()));
        }
        if (part instanceof Part.Thought thought) {
            return new Part.Thought(change.apply(thought.text()), thought.sealed());
        }
        if (part instanceof Part.ToolCall call) {
            return new Part.ToolCall(call.id(), call.name(), change.apply(call.arguments()));
        }
        if (part instanceof Part.ToolResult result) {
            return new Part.ToolResult(result.id(), change.apply(result.text()), result.error());
        }
        return part instanceof Part.Unknown unknown
                ? new Part.Unknown(unknown.type(), change.apply(unknown.text()))
                : part;
    }
}

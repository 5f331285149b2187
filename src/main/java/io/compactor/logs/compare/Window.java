package io.compactor.logs.compare;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Context;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Format;
import io.compactor.transcript.Pairing;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Tokens;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One prompt as the pieces that a provider reads, in order: tools, system prompt, items. */
record Window(Format format, List<Piece> pieces) {
    /** {@code facts} is null for the tools and the system prompt. */
    record Piece(
            RawJson json,
            long tokens,
            Set<String> names,
            @Nullable Facts facts) {
        boolean instructs() {
            return facts == null || facts.role().instructs();
        }
    }

    /** Measures each piece once, with the same estimate for every policy. One thread. */
    static final class Meter {
        private final Map<RawJson, Piece> pieces = new HashMap<>();

        Window measure(Context context) {
            List<RawJson> settings = Stream.of(context.tools(), context.system())
                    .filter(Objects::nonNull)
                    .toList();
            return measure(context.format(), settings, Objects.requireNonNull(context.items()));
        }

        Window measure(Format format, List<RawJson> settings, List<RawJson> items) {
            List<Piece> measured = new ArrayList<>();
            settings.forEach(json -> measured.add(pieces.computeIfAbsent(json, absent -> setting(format, json))));
            items.forEach(json -> measured.add(pieces.computeIfAbsent(json, absent -> item(format, json))));
            return new Window(format, measured);
        }

        private static Piece setting(Format format, RawJson json) {
            return new Piece(json, Math.round(Tokens.of(json.toString()) * format.usualScale()), Set.of(), null);
        }

        private static Piece item(Format format, RawJson json) {
            JsonNode tree = json.tree();
            Facts facts = format.read(json, tree).facts();
            return new Piece(json, Math.round(facts.tokens() * format.usualScale()), RecallNames.in(tree), facts);
        }
    }

    long tokens() {
        return pieces.stream().mapToLong(Piece::tokens).sum();
    }

    boolean holds(String name) {
        for (int i = pieces.size() - 1; i >= 0; i--) {
            if (pieces.get(i).names().contains(name)) {
                return true;
            }
        }
        return false;
    }

    /** The tokens of the whole pieces that both prompts start with. */
    long sharedPrefix(Window earlier) {
        long tokens = 0;
        int most = Math.min(pieces.size(), earlier.pieces.size());
        for (int i = 0;
                i < most && pieces.get(i).json().equals(earlier.pieces.get(i).json());
                i++) {
            tokens += pieces.get(i).tokens();
        }
        return tokens;
    }

    /** The instructions and the newest whole groups that fit the limit, but at least the last group. */
    Window truncated(long limit) {
        Pairing pairing = new Pairing(format, Pairing.State.START);
        long tokens = tokens();
        long dropped = 0;
        int cut = 0;
        for (int i = 0; i < pieces.size(); i++) {
            Piece piece = pieces.get(i);
            Facts facts = piece.facts();
            if (facts != null && pairing.next(i, facts).startsGroup()) {
                cut = i;
                if (tokens - dropped <= limit) {
                    break;
                }
            }
            dropped += piece.instructs() ? 0 : piece.tokens();
        }
        return new Window(
                format,
                Stream.concat(
                                pieces.subList(0, cut).stream().filter(Piece::instructs),
                                pieces.subList(cut, pieces.size()).stream())
                        .toList());
    }
}

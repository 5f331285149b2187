package io.compactor.proxy.delta;

import io.compactor.Internal;
import io.compactor.session.match.Hashes;
import io.compactor.transcript.RawJson;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/** The hashes of a prepared request's parts, which is all it takes to tell what the next one repeats. */
@Internal
public record Outline(Map<String, Hashes> fields, Hashes items) {
    public static Outline of(RequestParts request) {
        MessageDigest digest = Hashes.digest();
        Map<String, Hashes> fields = new LinkedHashMap<>();
        request.fields()
                .forEach((name, value) ->
                        fields.put(name, new Hashes(Arrays.copyOf(digest.digest(value.bytes()), Hashes.LENGTH))));
        ByteBuffer items = ByteBuffer.allocate(request.listed().size() * Hashes.LENGTH);
        for (RawJson item : request.listed()) {
            items.put(digest.digest(item.bytes()), 0, Hashes.LENGTH);
        }
        return new Outline(fields, new Hashes(items.array()));
    }

    /** What this request has in common with {@code earlier}. */
    public Delta since(Outline earlier) {
        int differsAt = Arrays.mismatch(items.bytes(), earlier.items.bytes());
        return new Delta(
                differsAt < 0 ? items.count() : differsAt / Hashes.LENGTH,
                fields.entrySet().stream()
                        .filter(field -> Arrays.equals(
                                field.getValue().bytes(),
                                earlier.fields
                                        .getOrDefault(field.getKey(), Hashes.NONE)
                                        .bytes()))
                        .map(Map.Entry::getKey)
                        .toList());
    }
}

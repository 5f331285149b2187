package io.compactor.summary;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.records.CompactionRequest;
import io.compactor.transcript.Format;
import io.compactor.transcript.Part;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import java.util.List;
import java.util.stream.IntStream;

/** One item as a reader sees it, whatever its format. */
public record Passage(long seq, Role role, List<Part> parts) {
    public static Passage of(Format format, long seq, RawJson item) {
        JsonNode tree = item.tree();
        return new Passage(seq, format.role(tree), format.parts(tree));
    }

    @Internal
    public Passage withParts(List<Part> others) {
        return new Passage(seq, role, others);
    }

    public static List<Passage> of(CompactionRequest request) {
        return IntStream.range(0, request.items().size())
                .mapToObj(i -> of(
                        request.format(), request.seqs().get(i), request.items().get(i)))
                .toList();
    }
}

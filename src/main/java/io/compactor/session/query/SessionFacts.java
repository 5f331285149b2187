package io.compactor.session.query;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.session.state.Header;
import io.compactor.session.store.proto.StoredConversation;
import io.compactor.transcript.Json;

/** The fields of {@code session.schema.json} that a context lacks. */
@Internal
public final class SessionFacts {
    private SessionFacts() {}

    public static ObjectNode account(Header header) {
        return Json.MAPPER
                .<ObjectNode>valueToTree(header.totals())
                .put("observed", header.account().getObserved());
    }

    /** The account of this very header, and its place in a conversation that has branches. */
    public static ObjectNode of(Header header) {
        ObjectNode facts = Json.object().set("account", account(header));
        StoredConversation place = header.setup().getConversation();
        if (place.getBranch() > 0) {
            facts.putObject("branch")
                    .put("of", place.getId())
                    .put(
                            "after_seq",
                            place.getAncestors(place.getAncestorsCount() - 1).getThroughSeq());
        } else if (!place.getMain().isEmpty()) {
            facts.put("leads_to", place.getId() + place.getMain());
        }
        return facts;
    }
}

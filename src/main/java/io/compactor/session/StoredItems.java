package io.compactor.session;

import com.google.protobuf.UnsafeByteOperations;
import io.compactor.session.store.proto.StoredCall;
import io.compactor.session.store.proto.StoredItem;
import io.compactor.session.store.proto.StoredOpenCall;
import io.compactor.session.store.proto.StoredPairing;
import io.compactor.transcript.Call;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Item;
import io.compactor.transcript.Pairing;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import java.util.List;

/** The stored forms of an item with its facts, and of the calls that are open. */
final class StoredItems {
    private static final Role[] ROLES = Role.values();

    private StoredItems() {}

    static StoredItem stored(Item item) {
        Facts facts = item.facts();
        StoredItem.Builder stored = StoredItem.newBuilder()
                .setRole(Stored.number(facts.role()))
                .setTokens(facts.tokens())
                .setReasoningTokens(facts.reasoningTokens())
                .setMediaTokens(facts.mediaTokens())
                .addAllResults(facts.results())
                .setHasThinking(facts.hasThinking())
                .setNeedsTidying(facts.needsTidying())
                .setJson(UnsafeByteOperations.unsafeWrap(item.json().bytes()));
        facts.calls().forEach(call -> stored.addCalls(stored(call)));
        return stored.build();
    }

    static Item item(StoredItem stored) {
        Facts facts = new Facts(
                Stored.constant(ROLES, stored.getRole()),
                stored.getTokens(),
                stored.getReasoningTokens(),
                stored.getMediaTokens(),
                stored.getCallsCount() == 0
                        ? List.of()
                        : stored.getCallsList().stream().map(StoredItems::call).toList(),
                stored.getResultsList(),
                stored.getHasThinking(),
                stored.getNeedsTidying());
        return new Item(new RawJson(stored.getJson().toByteArray()), facts);
    }

    static StoredPairing stored(Pairing.State state, StoredPairing before) {
        StoredPairing.Builder stored = StoredPairing.newBuilder()
                .setUnknownFields(before.getUnknownFields())
                .setInResponse(state.inResponse());
        state.open()
                .forEach(open -> stored.addOpen(
                        StoredOpenCall.newBuilder().setSeq(open.seq()).setCall(stored(open.call()))));
        return stored.build();
    }

    static Pairing.State pairing(StoredPairing stored) {
        return new Pairing.State(
                stored.getOpenList().stream()
                        .map(open -> new Pairing.Open(call(open.getCall()), open.getSeq()))
                        .toList(),
                stored.getInResponse());
    }

    private static StoredCall stored(Call call) {
        return StoredCall.newBuilder()
                .setId(call.id())
                .setName(call.name())
                .setType(call.type())
                .setAsync(call.async())
                .build();
    }

    private static Call call(StoredCall stored) {
        return new Call(stored.getId(), stored.getName(), stored.getType(), stored.getAsync());
    }
}

package io.compactor.session.store;

import com.google.protobuf.UnsafeByteOperations;
import io.compactor.Internal;
import io.compactor.session.store.proto.StoredCall;
import io.compactor.session.store.proto.StoredItem;
import io.compactor.session.store.proto.StoredOpenCall;
import io.compactor.session.store.proto.StoredPairing;
import io.compactor.transcript.Call;
import io.compactor.transcript.Details;
import io.compactor.transcript.Details.Trait;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Item;
import io.compactor.transcript.Pairing;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The stored forms of an item with its facts, and of the calls that are open. */
@Internal
public final class StoredItems {
    private static final Role[] ROLES = Role.values();

    private StoredItems() {}

    public static StoredItem stored(Item item) {
        Facts facts = item.facts();
        StoredItem.Builder stored = StoredItem.newBuilder()
                .setRole(Stored.number(facts.role()))
                .setTokens(facts.tokens())
                .setReasoningTokens(facts.reasoningTokens())
                .setMediaTokens(facts.mediaTokens())
                .addAllResults(facts.results())
                .setHasThinking(facts.hasThinking())
                .setNeedsTidying(facts.needsTidying())
                .setImages(facts.details().images())
                .setLoadedTokens(facts.details().loadedTokens())
                .addAllRunning(facts.details().running())
                .setJson(UnsafeByteOperations.unsafeWrap(item.json().bytes()));
        facts.details().traits().forEach(trait -> stored.setTraits(stored.getTraits() | bit(trait)));
        facts.calls().forEach(call -> stored.addCalls(stored(call)));
        return stored.build();
    }

    public static Item item(StoredItem stored) {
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
                stored.getNeedsTidying(),
                new Details(
                        stored.getImages(),
                        stored.getLoadedTokens(),
                        stored.getRunningList(),
                        traits(stored.getTraits())));
        return new Item(new RawJson(stored.getJson().toByteArray()), facts);
    }

    private static Set<Trait> traits(long bits) {
        if (bits == 0) {
            return Set.of();
        }
        Set<Trait> traits = EnumSet.allOf(Trait.class);
        traits.removeIf(trait -> (bits & bit(trait)) == 0);
        return traits;
    }

    private static long bit(Trait trait) {
        return 1L << Stored.number(trait);
    }

    public static StoredPairing stored(Pairing.State state, StoredPairing before) {
        StoredPairing.Builder stored = StoredPairing.newBuilder()
                .setUnknownFields(before.getUnknownFields())
                .setInResponse(state.inResponse())
                .setRun(state.trail().run())
                .setReasoned(state.trail().reasoned())
                .setTied(state.trail().tied());
        Stored.ifPresent(state.trail().last(), last -> stored.setLastRole(Stored.number(last)));
        state.open()
                .forEach(open -> stored.addOpen(
                        StoredOpenCall.newBuilder().setSeq(open.seq()).setCall(stored(open.call()))));
        return stored.build();
    }

    public static Pairing.State pairing(StoredPairing stored) {
        return new Pairing.State(
                stored.getOpenList().stream()
                        .map(open -> new Pairing.Open(call(open.getCall()), open.getSeq()))
                        .toList(),
                stored.getInResponse(),
                new Pairing.Trail(
                        stored.hasLastRole() ? Stored.constant(ROLES, stored.getLastRole()) : null,
                        stored.getRun(),
                        stored.getReasoned(),
                        stored.getTied()));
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

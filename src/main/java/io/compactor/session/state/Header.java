package io.compactor.session.state;

import com.google.protobuf.ByteString;
import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.records.Policy;
import io.compactor.records.cost.Account;
import io.compactor.session.NewerFormatException;
import io.compactor.session.store.Stored;
import io.compactor.session.store.StoredItems;
import io.compactor.session.store.StoredPolicy;
import io.compactor.session.store.proto.StoredAccount;
import io.compactor.session.store.proto.StoredActivity;
import io.compactor.session.store.proto.StoredCounts;
import io.compactor.session.store.proto.StoredGeneration;
import io.compactor.session.store.proto.StoredHeader;
import io.compactor.session.store.proto.StoredSetup;
import io.compactor.session.store.proto.StoredTotals;
import io.compactor.session.store.proto.StoredWork;
import io.compactor.summary.SummarizerProfile;
import io.compactor.transcript.Format;
import io.compactor.transcript.Pairing;
import org.jspecify.annotations.Nullable;

/**
 * The one value of a session that changes, as of one moment. It does not grow with the log, and holds all that an
 * ordinary event needs. {@code session.proto} describes its parts; fields that a later release added stay in them.
 */
@Internal
public final class Header {
    /** As many turns as any cooldown could ask for. */
    public static final int LONG_AGO = 1_000_000;

    private final StoredHeader stored;
    private final Format format;
    private final Policy policy;

    private Header(StoredHeader.Builder stored, Format format, Policy policy) {
        this.stored = stored.build();
        this.format = format;
        this.policy = policy;
    }

    /** The header of a session that has no items yet. */
    public static Header of(long incarnation, Format format, Policy policy) {
        StoredHeader.Builder stored = StoredHeader.newBuilder();
        stored.getSetupBuilder()
                .setIncarnation(incarnation)
                .setFormat(format.name())
                .setPolicy(StoredPolicy.write(policy, ByteString.EMPTY));
        stored.getCountsBuilder()
                .setTurns(LONG_AGO)
                .setMeter(Meter.of(format.usualScale()).stored());
        stored.getGenerationBuilder().setView(ViewRules.of(format, policy, null).stored());
        return new Header(stored, format, policy);
    }

    public static Header decode(byte[] value) {
        return Stored.HEADER.read(value, Header::from);
    }

    private static Header from(StoredHeader stored) {
        String format = stored.getSetup().getFormat();
        return new Header(
                stored.toBuilder(),
                Format.named(format).orElseThrow(() -> new NewerFormatException("a session in the format " + format)),
                StoredPolicy.read(stored.getSetup().getPolicy()));
    }

    public byte[] encode() {
        return Stored.HEADER.write(stored);
    }

    public Header with(StoredSetup.Builder setup) {
        boolean samePolicy = setup.getPolicy().equals(setup().getPolicy());
        return new Header(
                stored.toBuilder().setSetup(setup), format, samePolicy ? policy : StoredPolicy.read(setup.getPolicy()));
    }

    public Header with(StoredCounts.Builder counts) {
        return new Header(stored.toBuilder().setCounts(counts), format, policy);
    }

    public Header with(StoredGeneration.Builder generation) {
        return new Header(stored.toBuilder().setGeneration(generation), format, policy);
    }

    public Header with(StoredWork.Builder work) {
        return new Header(stored.toBuilder().setWork(work), format, policy);
    }

    public Header with(StoredActivity.Builder activity) {
        return new Header(stored.toBuilder().setActivity(activity), format, policy);
    }

    public Header with(StoredAccount.Builder account) {
        return new Header(stored.toBuilder().setAccount(account), format, policy);
    }

    public StoredAccount account() {
        return stored.getAccount();
    }

    public Account totals() {
        StoredTotals totals = account().getTotals();
        return new Account(
                totals.getCalls(),
                totals.getSentTokens(),
                totals.getSparedTokens(),
                totals.getLostCacheTokens(),
                totals.getSummaryInputTokens(),
                totals.getSummaryOutputTokens(),
                totals.getCost(),
                totals.getCostWithout());
    }

    /** Whether summaries cost tokens, or would if the session were not only observed. */
    public boolean paysFor(SummarizerProfile summarizer) {
        return !summarizer.equals(SummarizerProfile.LOCAL) || account().getPricesDigests();
    }

    public StoredSetup setup() {
        return stored.getSetup();
    }

    public StoredCounts counts() {
        return stored.getCounts();
    }

    public StoredGeneration generation() {
        return stored.getGeneration();
    }

    public StoredWork work() {
        return stored.getWork();
    }

    public StoredActivity activity() {
        return stored.getActivity();
    }

    public Format format() {
        return format;
    }

    public Policy policy() {
        return policy;
    }

    public @Nullable String model() {
        return setup().hasModel() ? setup().getModel() : null;
    }

    /** The running size of the view. */
    public Size size() {
        return Size.of(counts().getSize());
    }

    public Size floor() {
        return Size.of(counts().getFloor());
    }

    /** The size of {@code system} and {@code tools}. */
    public Size promptSize() {
        return Size.of(setup().getSystem().getSize())
                .plus(Size.of(setup().getTools().getSize()));
    }

    public Meter meter() {
        return new Meter(counts().getMeter());
    }

    public Pairing.State pairing() {
        return StoredItems.pairing(counts().getPairing());
    }

    /** The rules of the current generation. */
    public ViewRules view() {
        return ViewRules.of(generation().getView());
    }

    public Context.Status status() {
        return Stored.constant(Context.Status.values(), activity().getStatus());
    }

    public long tokens() {
        return meter().tokens(size().tokens(), policy.overheadTokens());
    }

    /** How many more tokens a model gets that cannot read the provider's compaction item. */
    public long otherModelsExtra() {
        return (long) (generation().getOtherModelsExtra() * meter().scale());
    }

    /** The tokens of a view of this size that no provider has measured. */
    public long project(Size view) {
        return meter().project(view.tokens(), policy.overheadTokens());
    }
}

package io.compactor.session;

import io.compactor.records.Context;
import io.compactor.records.Policy;
import io.compactor.session.store.proto.StoredHeader;
import io.compactor.session.store.proto.StoredPromptPart;
import io.compactor.transcript.Format;
import io.compactor.transcript.Pairing;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The one value of a session that changes. It does not grow with the log, and holds all that an ordinary event needs,
 * so such an event costs the same in a session of any length. Whatever it names is immutable.
 */
final class Header {
    /** As many turns as any cooldown could ask for. */
    static final int LONG_AGO = 1_000_000;

    /** What a session needs beside its items, each stored under the version of the event that set it. */
    record Standing(long version, Size size) {
        static Standing of(StoredPromptPart stored) {
            return new Standing(stored.getVersion(), Size.of(stored.getSize()));
        }

        StoredPromptPart stored() {
            return StoredPromptPart.newBuilder()
                    .setVersion(version)
                    .setSize(size.stored())
                    .build();
        }
    }

    final long incarnation;
    final Format format;
    final Meter meter;
    final Work work = new Work();
    final SortedMap<String, String> metadata = new TreeMap<>();
    Policy policy;

    long version;
    long generation;
    long lastSeq;
    long headSeq;

    @Nullable
    String lastEventId;

    @Nullable
    String model;

    long lastEventAt;
    long updatedAt;

    @Nullable
    Standing system;

    @Nullable
    Standing tools;

    Pairing.State pairing = Pairing.State.START;
    /** The first seq of the last group. */
    long group;
    /** The seq of the latest user request. */
    long request;
    /** The seq of a checkpoint message of ours that the session began with, or 0. */
    long seed;
    /** Model responses since the last compaction. */
    int turns = LONG_AGO;

    /** The running size of the view. */
    Size size = Size.ZERO;
    /** The size of the view before the last model response of this generation, and at its end. */
    @Nullable
    Size beforeResponse;

    Size afterResponse = Size.ZERO;
    /** The tokens of this generation's own thinking, which leave the view when the next one starts. */
    long freshThinking;

    /** Whether a cut has hidden only as much as one command may read, and goes on at the next timer. */
    boolean cutContinues;

    /** What no compaction can remove, when it was last surveyed. */
    Size floor = Size.ZERO;
    /** How many more tokens the view has for a model that cannot read its provider's compaction item. */
    long otherModelsExtra;
    /** The tokens of the reminders in the view that the next user message clears. */
    long reminderTokens;
    /** Planning found too little to win; it waits until the view is this large. */
    long replanAt;
    /** Whether a provider's compaction item stands for the hidden items. */
    boolean bound;
    /** Whether a digest stands in for a summary. */
    boolean owed;

    Context.Status status = Context.Status.OK;
    Context.@Nullable Problem problem;
    /** Whether the context has changed since it was last published. */
    boolean unpublished;
    /** When the session's one timer fires, or 0. */
    long timer;

    /** The rules of the current generation. */
    ViewRules view;

    /** What was read, with the fields of later releases, which a rewrite keeps. */
    private StoredHeader read = StoredHeader.getDefaultInstance();

    private Policy readPolicy = Policy.DEFAULT;

    Header(long incarnation, Format format, Policy policy) {
        this.incarnation = incarnation;
        this.format = format;
        this.policy = policy;
        this.view = ViewRules.of(format, policy, null);
        this.meter = new Meter(format.usualScale());
    }

    long tokens() {
        return meter.tokens(size.tokens(), policy.overheadTokens());
    }

    /** The tokens of a view of this size that no provider has measured. */
    long project(Size view) {
        return meter.project(view.tokens(), policy.overheadTokens());
    }

    Size standingSize() {
        return (system == null ? Size.ZERO : system.size()).plus(tools == null ? Size.ZERO : tools.size());
    }

    byte[] encode() {
        StoredHeader.Builder stored = StoredHeader.newBuilder()
                .setUnknownFields(read.getUnknownFields())
                .setIncarnation(incarnation)
                .setFormat(format.name())
                .setPolicy(policy.equals(readPolicy) ? read.getPolicy() : StoredPolicy.write(policy, read.getPolicy()))
                .setMeter(meter.stored(read.getMeter()))
                .setWork(work.stored(read.getWork()))
                .putAllMetadata(metadata)
                .setVersion(version)
                .setGeneration(generation)
                .setLastSeq(lastSeq)
                .setHeadSeq(headSeq)
                .setLastEventAt(lastEventAt)
                .setUpdatedAt(updatedAt)
                .setPairing(StoredItems.stored(pairing, read.getPairing()))
                .setGroup(group)
                .setRequest(request)
                .setSeed(seed)
                .setTurns(turns)
                .setSize(size.stored())
                .setAfterResponse(afterResponse.stored())
                .setFloor(floor.stored())
                .setOtherModelsExtra(otherModelsExtra)
                .setReminderTokens(reminderTokens)
                .setReplanAt(replanAt)
                .setHasProviderItem(bound)
                .setSummaryPending(owed)
                .setStatus(Stored.number(status))
                .setUnpublished(unpublished)
                .setTimer(timer)
                .setFreshThinking(freshThinking)
                .setCutContinues(cutContinues)
                .setView(view.stored());
        Stored.ifPresent(lastEventId, stored::setLastEventId);
        Stored.ifPresent(model, stored::setModel);
        Stored.ifPresent(system, part -> stored.setSystem(part.stored()));
        Stored.ifPresent(tools, part -> stored.setTools(part.stored()));
        Stored.ifPresent(beforeResponse, before -> stored.setBeforeResponse(before.stored()));
        Stored.ifPresent(
                problem,
                cause -> stored.getProblemBuilder().setCode(cause.code()).setMessage(cause.message()));
        return Stored.HEADER.write(stored.build());
    }

    static Header decode(byte[] value) {
        StoredHeader stored = Stored.HEADER.read(value);
        Format format = Format.named(stored.getFormat())
                .orElseThrow(() -> new NewerFormatException("a session in the format " + stored.getFormat()));
        Header header = new Header(stored.getIncarnation(), format, StoredPolicy.read(stored.getPolicy()));
        header.read = stored;
        header.readPolicy = header.policy;
        header.view = ViewRules.of(stored.getView());
        header.meter.read(stored.getMeter());
        header.work.read(stored.getWork());
        header.metadata.putAll(stored.getMetadataMap());
        header.version = stored.getVersion();
        header.generation = stored.getGeneration();
        header.lastSeq = stored.getLastSeq();
        header.headSeq = stored.getHeadSeq();
        header.lastEventId = stored.hasLastEventId() ? stored.getLastEventId() : null;
        header.model = stored.hasModel() ? stored.getModel() : null;
        header.lastEventAt = stored.getLastEventAt();
        header.updatedAt = stored.getUpdatedAt();
        header.system = stored.hasSystem() ? Standing.of(stored.getSystem()) : null;
        header.tools = stored.hasTools() ? Standing.of(stored.getTools()) : null;
        header.pairing = StoredItems.pairing(stored.getPairing());
        header.group = stored.getGroup();
        header.request = stored.getRequest();
        header.seed = stored.getSeed();
        header.turns = stored.getTurns();
        header.size = Size.of(stored.getSize());
        header.beforeResponse = stored.hasBeforeResponse() ? Size.of(stored.getBeforeResponse()) : null;
        header.afterResponse = Size.of(stored.getAfterResponse());
        header.floor = Size.of(stored.getFloor());
        header.otherModelsExtra = stored.getOtherModelsExtra();
        header.reminderTokens = stored.getReminderTokens();
        header.replanAt = stored.getReplanAt();
        header.bound = stored.getHasProviderItem();
        header.owed = stored.getSummaryPending();
        header.status = Stored.constant(Context.Status.values(), stored.getStatus());
        header.problem = stored.hasProblem()
                ? new Context.Problem(
                        stored.getProblem().getCode(), stored.getProblem().getMessage())
                : null;
        header.unpublished = stored.getUnpublished();
        header.timer = stored.getTimer();
        header.freshThinking = stored.getFreshThinking();
        header.cutContinues = stored.getCutContinues();
        return header;
    }
}

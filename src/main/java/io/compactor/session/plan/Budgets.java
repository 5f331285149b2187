package io.compactor.session.plan;

import io.compactor.Internal;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.session.CheckpointMessage;
import io.compactor.session.state.Header;
import io.compactor.session.state.Log;
import io.compactor.session.state.Size;

/**
 * A session's policy as it applies now: in estimated tokens, with the budgets shrunk so that what cannot be compacted
 * and all that they allow together stay at the target. Bytes count too, so that a context fits one record,
 * and images, of which a provider takes only so many.
 */
@Internal
public final class Budgets {
    /** A context that has less room than this beside its floor can hold no conversation. */
    private static final int LEAST_ROOM = 250;

    private static final int LEAST_SUMMARY = 48;
    /** Generated text is stored twice in a checkpoint, so each piece may have only this share of a record. */
    private static final int RECORD_SHARE = 16;

    private static final int BYTES_PER_TOKEN = 6;
    private static final long STATE_TEXT_PERCENT = 40;

    private final Header header;
    private final Size floorSize;
    private final Policy policy;
    private final long byteLimit;
    private final long maxTextBytes;
    private final boolean countsBytes;
    private final double tokensPerByte;
    private final long imageLimit;
    private final boolean countsImages;
    private final double tokensPerImage;
    private final long emergencyTokens;

    private final boolean floorExceedsLimit;
    /** The weight to aim for: the target, or a little above the floor where that is too near it. */
    final long goal;
    /** The weight that lies between the floor and the emergency level. */
    final long headroom;

    final long recent;
    final long user;
    final int summary;
    final int references;
    /** What the references may grow to, where the other budgets are not used up. */
    final int mostReferences;
    /** The weight of the working state and the kept loads together. They come on top of the goal. */
    final long state;

    final int stateText;
    /** How much working state a checkpoint stores, which does not shrink with the room. */
    final int storedState;

    /** By the floor that the header has on record. */
    public static Budgets of(Log log) {
        return new Budgets(log.header(), log.header().floor(), log.limits());
    }

    public Budgets(Header header, Size floorSize, Limits limits) {
        this.header = header;
        this.floorSize = floorSize;
        policy = header.policy();
        // A floor that fills half a record would trigger for ever; such a window is published as a link.
        byteLimit = floorSize.bytes() < limits.maxContextBytes() / 2 ? limits.maxContextBytes() : limits.maxViewBytes();
        maxTextBytes = limits.maxContextBytes() / RECORD_SHARE;
        double scale = header.meter().scale();
        long floor = header.project(floorSize);
        long free = Math.max(0, policy.limit() - floor);
        floorExceedsLimit = free < Math.min(LEAST_ROOM, policy.limit() / 2);
        boolean crowded = floor + Math.min(LEAST_ROOM, policy.emergencyTokens() / 2) > policy.emergencyTokens();
        emergencyTokens =
                crowded ? Math.max(policy.emergencyTokens(), floor + free * 9 / 10) : policy.emergencyTokens();

        long target = policy.targetTokens();
        long room = Math.max(target - floor, Math.min(target / 4, (emergencyTokens - floor) / 2));
        goal = floorSize.tokens() + (long) (room / scale);
        headroom = (long) ((emergencyTokens - floor) / scale);
        countsBytes = floorSize.bytes() < byteLimit / 2;
        tokensPerByte = countsBytes ? room / scale / (byteLimit * Math.min(40, policy.targetPercent()) / 100.0) : 0;
        imageLimit = header.format().mostImages(policy.contextWindow(), header.model());
        countsImages = floorSize.images() < imageLimit / 2;
        tokensPerImage = countsImages ? room / scale / (imageLimit * Math.min(40, policy.targetPercent()) / 100.0) : 0;

        // No one budget may claim more than all the room, or it would squeeze out the others.
        long recentWanted = Math.min(room, policy.keepRecentTokens());
        long userWanted = Math.min(room, policy.keepUserTokens());
        long summaryWanted = Math.min(room, policy.summaryMaxTokens());
        long referencesWanted = Math.min(room, policy.assuredReferenceTokens());
        long wanted = recentWanted + userWanted + summaryWanted + referencesWanted;
        double fit = Math.min(1, Math.max(0, room - CheckpointMessage.FRAME_TOKENS * scale) / Math.max(1, wanted));
        double share = fit / scale;
        long mostText = maxTextBytes() / BYTES_PER_TOKEN;
        recent = (long) (recentWanted * share);
        user = (long) (userWanted * share);
        long summaryShare = Math.max(LEAST_SUMMARY, Math.min(mostText, (long) (summaryWanted * share)));
        summary = (int) Math.min(policy.summaryMaxTokens(), summaryShare);
        references = (int) Math.min(mostText, (long) (referencesWanted * Math.min(1, share)));
        mostReferences = (int) Math.max(
                references, Math.min(mostText, (long) (policy.mostReferenceTokens() / Math.max(1, scale))));

        long used = floor + room;
        long beyondGoal =
                Math.max((Math.min(policy.triggerTokens(), emergencyTokens) - used) / 2, (emergencyTokens - used) / 4);
        state = (long) (Math.max(0, Math.min(policy.workingStateTokens(), beyondGoal)) / Math.max(1, scale));
        int wantedText = (int) Math.min(mostText / 2, policy.workingStateTokens() * STATE_TEXT_PERCENT / 100);
        stateText = (int) Math.min(state, (long) (wantedText / Math.max(1, scale)));
        storedState = (int) Math.min(mostText / 2, 2L * wantedText);
    }

    /** What something costs against a budget: its tokens, or more if it is heavy in bytes or in images. */
    long weight(Size size) {
        return Math.max(size.tokens(), (long) Math.max(size.bytes() * tokensPerByte, size.images() * tokensPerImage));
    }

    /** Whether what must stay leaves no room, so that compacting cannot help. */
    public boolean floorExceedsLimit() {
        return floorExceedsLimit;
    }

    /** The most tokens of a summary. */
    public int summary() {
        return summary;
    }

    /** The most bytes of a summary. */
    public long maxTextBytes() {
        return maxTextBytes;
    }

    public boolean atTrigger() {
        return header.tokens() >= policy.triggerTokens() || fills(header.size(), policy.triggerPercent());
    }

    public boolean atEmergency() {

        return header.tokens() + header.otherModelsExtra() >= emergencyTokens
                || fills(header.size(), policy.emergencyPercent());
    }

    /** Whether a new view of this size would still be at the emergency level. */
    public boolean atEmergency(Size view) {
        return header.project(view) >= emergencyTokens || fills(view, policy.emergencyPercent());
    }

    boolean atTarget(Size view) {
        return view.tokens() <= goal && !fills(view.minus(floorSize), policy.targetPercent());
    }

    /** Whether going to a view of this size wins what the policy asks for. */
    boolean reclaims(Size view) {
        return wins(view, policy.minReclaimTokens(), policy.minReclaimPercent());
    }

    /** Whether going to a view of this size is worth a generation in an emergency. */
    boolean isWorthAGeneration(Size view) {
        return wins(view, header.tokens() > policy.limit() ? 1 : policy.limit() / 200, 1);
    }

    private boolean wins(Size view, long tokens, int percentOfBytes) {

        return header.tokens() + header.otherModelsExtra() - header.project(view) >= Math.max(1, tokens)
                || (fills(header.size(), policy.triggerPercent())
                        && fills(header.size().minus(view), Math.max(1, percentOfBytes)));
    }

    private boolean fills(Size size, int percent) {
        return (countsBytes && size.bytes() * 100 >= byteLimit * percent)
                || (countsImages && size.images() * 100 >= imageLimit * percent);
    }
}

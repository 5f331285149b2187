package io.compactor.session.machine;

import io.compactor.records.Event;
import io.compactor.records.EventReader;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.session.SessionSettings;
import io.compactor.session.state.Header;
import io.compactor.session.store.Stored;
import io.compactor.session.store.StoredPolicy;
import io.compactor.session.store.proto.StoredCounts;
import io.compactor.session.store.proto.StoredSetup;
import io.compactor.session.store.proto.StoredWork;
import java.util.Objects;

/** The parts of a header once an event's metadata, model and policy are in force. */
record SetupChange(StoredSetup.Builder setup, StoredCounts.Builder counts, StoredWork.Builder work) {
    /** Throws {@link Refusal}. */
    static SetupChange of(Event event, Header header, SessionSettings settings, long now) {
        SetupChange change =
                new SetupChange(header.setup().toBuilder(), header.counts().toBuilder(), header.work().toBuilder());
        event.metadata().forEach((key, value) -> {
            change.setup.removeMetadata(key);
            Stored.ifPresent(value, text -> change.setup.putMetadata(key, text));
        });
        if (change.setup.getMetadataCount() > EventReader.MOST_METADATA_ENTRIES) {
            throw new Refusal(
                    Refusal.Code.INVALID_FIELD,
                    "`metadata` would give the session more than " + EventReader.MOST_METADATA_ENTRIES + " entries");
        }
        if (event.model() != null && !event.model().equals(header.model())) {
            change.setup.setModel(event.model());
            if (change.work.getPending().getContextThrough() > 0) {
                change.work.clearPending(); // Its answer could be an item that only the old model reads.
            }
        }
        Policy policy =
                event.policy() == null ? header.policy() : header.policy().with(event.policy());
        if (!policy.equals(header.policy())) {
            change.changePolicy(header, policy, settings, now);
        }
        return change;
    }

    private void changePolicy(Header header, Policy after, SessionSettings settings, long now) {
        Policy before = header.policy();
        setup.setPolicy(StoredPolicy.write(after, setup.getPolicy()));
        long moreOverhead = after.overheadTokens() - header.meter().overhead(before.overheadTokens());
        counts.setMeter(header.meter().withMoreOverhead(moreOverhead).stored()).clearReplanAt();
        if (!after.summarizer().equals(before.summarizer())) {
            settings.checkSummarizer(after);
            work.clearPending().clearRoundCeiling();
        }
        if (after.spending().clipTokens() != before.spending().clipTokens()) {
            work.clearPending(); // Its round was sized for the other length.
        }
        if (work.hasPending()
                && !work.getPending().getOut()
                && !Objects.equals(after.maxCallsPerHour(), before.maxCallsPerHour())) {
            work.getPendingBuilder().setDue(now);
        }
    }
}

package io.compactor.session.store;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.compactor.records.Durations;
import io.compactor.session.store.proto.StoredActivity;
import io.compactor.session.store.proto.StoredBacklog;
import io.compactor.session.store.proto.StoredBytes;
import io.compactor.session.store.proto.StoredCall;
import io.compactor.session.store.proto.StoredCheckpoint;
import io.compactor.session.store.proto.StoredCounts;
import io.compactor.session.store.proto.StoredEntry;
import io.compactor.session.store.proto.StoredGeneration;
import io.compactor.session.store.proto.StoredHeader;
import io.compactor.session.store.proto.StoredHistory;
import io.compactor.session.store.proto.StoredItem;
import io.compactor.session.store.proto.StoredLeftBranch;
import io.compactor.session.store.proto.StoredMeter;
import io.compactor.session.store.proto.StoredPins;
import io.compactor.session.store.proto.StoredProviderItem;
import io.compactor.session.store.proto.StoredReceipt;
import io.compactor.session.store.proto.StoredReferences;
import io.compactor.session.store.proto.StoredRequest;
import io.compactor.session.store.proto.StoredSeqs;
import io.compactor.session.store.proto.StoredSetup;
import io.compactor.session.store.proto.StoredSize;
import io.compactor.session.store.proto.StoredView;
import io.compactor.session.store.proto.StoredWork;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Reads the values that release 0.1.0 stored: fields in a fixed order, numbers at seven bits a byte. Each setter below
 * takes the next field, so their order is the format and must never change.
 */
final class FormatOne {
    private final byte[] value;
    private int at = 1;

    FormatOne(byte[] value) {
        this.value = value;
    }

    StoredHeader header() {
        StoredHeader.Builder header = StoredHeader.newBuilder();
        StoredSetup.Builder setup =
                header.getSetupBuilder().setIncarnation(number()).setFormat(text());
        StoredCounts.Builder counts = header.getCountsBuilder();
        StoredGeneration.Builder generation = header.getGenerationBuilder();
        StoredActivity.Builder activity = header.getActivityBuilder();
        ObjectNode policy = policy();
        setup.setPolicy(ByteString.copyFrom(Json.bytes(policy)));
        generation.getViewBuilder().setEdition(1).setKeepsStaleThinking(policy.has("stale_thinking"));
        StoredMeter.Builder meter = counts.getMeterBuilder().setUsualScale(real());
        meter.setReportedSum(real()).setEstimatedSum(real()).setScale(real());
        meter.setOverhead(number()).setAnchorEstimate(number()).setAnchorTokens(number());
        header.setWork(work());
        each(() -> setup.putMetadata(text(), text()));
        activity.setVersion(number());
        generation.setNumber(number());
        counts.setLastSeq(number()).setHeadSeq(number());
        optional(() -> activity.setLastEventId(text()));
        optional(() -> setup.setModel(text()));
        activity.setLastEventAt(number()).setUpdatedAt(number());
        optional(() -> setup.getSystemBuilder().setVersion(number()).setSize(size()));
        optional(() -> setup.getToolsBuilder().setVersion(number()).setSize(size()));
        each(() -> counts.getPairingBuilder().addOpenBuilder().setSeq(number()).setCall(call()));
        counts.getPairingBuilder().setInResponse(flag());
        counts.setGroup(number()).setRequest(number()).setSeed(number());
        counts.setTurns(count()).setSize(size());
        optional(() -> counts.setBeforeResponse(size()));
        counts.setAfterResponse(size()).setFloor(size());
        generation.setOtherModelsExtra(number());
        counts.setReplanAt(number());
        generation.setHasProviderItem(flag()).setSummaryPending(flag());
        activity.setStatus(count());
        optional(() -> activity.getProblemBuilder().setCode(text()).setMessage(text()));
        activity.setUnpublished(flag()).setTimer(number());
        return header.build();
    }

    private ObjectNode policy() {
        ObjectNode policy = Json.object().put("context_window", count());
        optional(() -> policy.put("reserved_output_tokens", count()));
        Stream.of("overhead_tokens", "trigger_percent", "target_percent", "emergency_percent")
                .forEach(name -> policy.put(name, count()));
        optional(() -> policy.put("compact_threshold", count()));
        policy.put("min_reclaim_percent", count()).put("min_turns_between", count());
        Stream.of("keep_recent_tokens", "keep_user_tokens", "summary_max_tokens", "reference_tokens")
                .forEach(name -> optional(() -> policy.put(name, count())));
        policy.put("auto_compact", flag()).put("clear_tool_outputs", flag());
        each(() -> policy.withArray("keep_tool_outputs").add(text()));
        policy.put("stale_thinking", flag() ? "keep" : "drop").put("summarizer", text());
        optional(() -> policy.put("summary_instructions", text()));
        optional(() -> policy.put("max_calls_per_hour", count()));
        Stream.of("publish_when_idle", "expire_when_idle")
                .forEach(name -> optional(() -> policy.put(name, Durations.format(Duration.ofMillis(number())))));
        return StoredPolicy.withoutDefaults(policy);
    }

    private StoredWork work() {
        StoredWork.Builder work = StoredWork.newBuilder();
        optional(() -> {
            work.getGoalBuilder().setThrough(number()).setReason(count());
            optional(() -> work.getGoalBuilder().setInstructions(text()));
        });
        optional(() -> work.getBranchGoalBuilder().setLeft(seqs()).setSoFar(leftBranch()));
        optional(() -> {
            StoredRequest.Builder request =
                    work.getPendingBuilder().setId(text()).setKind(count()).setSpan(seqs());
            request.setBudget(number())
                    .setInputTokens(number())
                    .setMaxTokens(count())
                    .setSince(number());
            optional(() -> request.setTraceparent(text()));
            request.setAttempt(count()).setOut(flag()).setDue(number());
            request.setErrors(count())
                    .setBadAnswers(count())
                    .setSilences(count())
                    .setContextThrough(number());
        });
        work.setRequestsMade(number()).setRoundCeiling(number());
        optional(() -> work.setFailure(text()));
        each(() -> work.addRecentCalls(number()));
        return work.build();
    }

    StoredEntry entry() {
        StoredEntry.Builder entry = StoredEntry.newBuilder();
        optional(() -> entry.setEventId(text()));
        entry.setGeneration(number()).setCurrent(flag()).setGroupDistance(number());
        entry.setRequest(number());
        LongStream.of(number()).filter(seq -> seq != 0).forEach(entry::addAsyncCalls);
        entry.setMarks(count());
        each(() -> entry.addTools(text()));
        return entry.setItem(item()).build();
    }

    private StoredItem item() {
        StoredItem.Builder item = StoredItem.newBuilder().setRole(count());
        item.setTokens(count()).setReasoningTokens(count()).setMediaTokens(count());
        each(() -> item.addCalls(call()));
        each(() -> item.addResults(text()));
        return item.setHasThinking(flag())
                .setNeedsTidying(flag())
                .setJson(bytes())
                .build();
    }

    private StoredCall.Builder call() {
        return StoredCall.newBuilder()
                .setId(text())
                .setName(text())
                .setType(text())
                .setAsync(flag());
    }

    StoredCheckpoint checkpoint() {
        StoredCheckpoint.Builder checkpoint =
                StoredCheckpoint.newBuilder().setReason(count()).setSource(count());
        optional(() -> checkpoint.setRequestId(text()));
        checkpoint.setCreatedAt(number()).setTokensBefore(number()).setTokensAfter(number());
        StoredView.Builder view = checkpoint.getViewBuilder().setBranch(seqs());
        view.setLastSeq(number()).setHistory(history());
        each(() -> view.addKept(number()));
        each(() -> view.putVariants(number(), number()));
        optional(() -> view.setMessage(item()));
        optional(() -> view.setNote(item()));
        return checkpoint.setLastSeq(view.getLastSeq()).build();
    }

    private StoredHistory history() {
        StoredHistory.Builder history = StoredHistory.newBuilder()
                .setSummarized(number())
                .setHidden(number())
                .setSeen(number());
        history.setSummary(text()).setDigest(text()).setReferences(bytes()).setFirstRequest(number());
        each(() -> history.addOpenCalls(number()));
        optional(() -> history.setLeftBranch(leftBranch()));
        optional(() -> {
            StoredProviderItem.Builder item = history.getProviderItemBuilder();
            optional(() -> item.setModel(text()));
            item.setSeq(number());
            optional(() -> item.setItem(item()));
        });
        return history.build();
    }

    private StoredLeftBranch.Builder leftBranch() {
        return StoredLeftBranch.newBuilder()
                .setSummary(text())
                .setAfter(number())
                .setOf(seqs());
    }

    StoredReferences references() {
        StoredReferences.Builder references = StoredReferences.newBuilder();
        each(() -> references
                .addRankedBuilder()
                .setName(text())
                .setKind(count())
                .setLastSeq(number())
                .setWeight(count()));
        return references.build();
    }

    StoredPins pins() {
        return StoredPins.newBuilder().setGroups(seqs()).setReleased(seqs()).build();
    }

    StoredReceipt receipt() {
        StoredReceipt.Builder receipt = StoredReceipt.newBuilder().setOutcome(count());
        optional(() -> receipt.setEventId(text()));
        receipt.setFirstSeq(number()).setItemCount(count());
        optional(() -> receipt.getRefusalBuilder().setCode(text()).setMessage(text()));
        return receipt.build();
    }

    StoredReceipt event() {
        return StoredReceipt.newBuilder()
                .setFirstSeq(number())
                .setItemCount(count())
                .build();
    }

    StoredBacklog backlog() {
        StoredBacklog.Builder backlog = StoredBacklog.newBuilder().setStatus(count());
        optional(() -> backlog.setPendingSince(number()));
        return backlog.build();
    }

    StoredBytes plainBytes() {
        return StoredBytes.newBuilder().setValue(bytes()).build();
    }

    private StoredSeqs seqs() {
        StoredSeqs.Builder seqs = StoredSeqs.newBuilder();
        each(() -> seqs.addRuns(number()).addRuns(number()));
        return seqs.build();
    }

    private StoredSize.Builder size() {
        return StoredSize.newBuilder()
                .setTokens(number())
                .setTextTokens(number())
                .setBytes(number());
    }

    private void optional(Runnable field) {
        if (flag()) {
            field.run();
        }
    }

    private void each(Runnable element) {
        for (int left = count(); left > 0; left--) {
            element.run();
        }
    }

    private long number() {
        long number = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = value[at++];
            number |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return number;
            }
        }
    }

    private int count() {
        return (int) number();
    }

    private float real() {
        return Float.intBitsToFloat(count());
    }

    private boolean flag() {
        return number() != 0;
    }

    private ByteString bytes() {
        int length = count();
        at += length;
        return UnsafeByteOperations.unsafeWrap(value, at - length, length);
    }

    private String text() {
        return bytes().toStringUtf8();
    }
}

package io.compactor.session.query;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.records.Reason;
import io.compactor.session.CheckpointMessage;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import java.util.List;
import java.util.Optional;

/** A checkpoint in the list, with what it did to single items. {@code checkpoint.schema.json} describes the fields. */
@Internal
public record CheckpointRow(
        @JsonUnwrapped Context.Checkpoint checkpoint, List<Long> kept, List<Long> shortened, boolean catchUp) {

    public static CheckpointRow of(Log log, Checkpoint checkpoint) {
        CheckpointMessage shown = Optional.ofNullable(checkpoint.message())
                .flatMap(item -> CheckpointMessage.in(
                        log.header().format().parts(item.json().tree())))
                .orElse(new CheckpointMessage("", "", "", ""));
        return new CheckpointRow(
                checkpoint.describe(checkpoint.history().prose(), shown),
                checkpoint.kept().stream().sorted().toList(),
                List.copyOf(checkpoint.variants().keySet()),
                catchesUp(
                        checkpoint, log.checkpoint(checkpoint.generation() - 1).history()));
    }

    /** An emergency cut may show a draft too, but it answers no request and hides more. */
    private static boolean catchesUp(Checkpoint checkpoint, History before) {
        History after = checkpoint.history();
        return before.summaryPending()
                && checkpoint.cause().reason() != Reason.REWIND
                && (after.summarized() > before.summarized() || !after.summaryPending())
                && (checkpoint.cause().requestId() != null || after.hidden() == before.hidden());
    }
}

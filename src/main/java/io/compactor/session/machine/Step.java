package io.compactor.session.machine;

import io.compactor.Internal;
import io.compactor.records.Refusal;
import io.compactor.session.NewerFormatException;
import io.compactor.session.Output;
import io.compactor.session.SessionSettings;
import io.compactor.session.Store;
import io.compactor.session.state.Header;
import io.compactor.session.state.PreparedHistories;
import io.compactor.session.store.Changes;
import io.compactor.session.store.Keys;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One command or timer for one session, with the writes and the outputs that it has so far. {@code isHere} tells the ids that belong to this store. */
@Internal
public record Step(
        String sessionId,
        long now,
        SessionSettings settings,
        Predicate<String> isHere,
        PreparedHistories prepared,
        Changes changes,
        List<Output> outputs) {
    public static Step of(
            String sessionId,
            long now,
            SessionSettings settings,
            Predicate<String> isHere,
            PreparedHistories prepared,
            Store store) {
        return new Step(
                sessionId,
                now,
                settings,
                isHere,
                prepared,
                new Changes(store, settings.limits().maxValueBytes()),
                new ArrayList<>());
    }

    Optional<Session> session(String id, @Nullable String traceparent) {
        return header(id).map(header -> new Session(this, id, header, traceparent));
    }

    Optional<Header> header(String id) {
        return Optional.ofNullable(changes.get(Keys.named(Keys.HEADER, id))).map(Header::decode);
    }

    /**
     * A bug that one record meets would stop every session, and again at each restart, so it refuses that record.
     * An exception's message may quote an item, so only its class and its stack are {@code reported}.
     */
    public Refusal refusalFor(RuntimeException failure, List<Output> reported) {
        if (failure instanceof Refusal refusal) {
            return refusal;
        }
        if (failure instanceof NewerFormatException || changes.storeFailed()) {
            throw failure;
        }
        Throwable trace = new Throwable(failure.getClass().getName());
        trace.setStackTrace(failure.getStackTrace());
        reported.add(new Output.Bug(trace));
        String place = Arrays.stream(failure.getStackTrace())
                .filter(frame -> frame.getClassName().startsWith("io.compactor."))
                .limit(4)
                .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
                .collect(Collectors.joining(" < "));
        return new Refusal(Refusal.Code.INTERNAL_ERROR, failure.getClass().getSimpleName() + " at " + place);
    }
}

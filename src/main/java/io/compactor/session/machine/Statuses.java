package io.compactor.session.machine;

import io.compactor.records.Context.Problem;
import io.compactor.records.Context.Status;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.session.plan.Budgets;
import io.compactor.session.state.Header;
import io.compactor.session.state.Log;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredActivity;
import io.compactor.session.store.proto.StoredBacklog;
import org.jspecify.annotations.Nullable;

/** Works out a session's status, and why it is not {@code ok}. */
final class Statuses {
    private Statuses() {}

    /** The header's activity, with the status that holds now. */
    static StoredActivity.Builder of(Log log, @Nullable Refusal failedPlanning) {
        Header header = log.header();
        Problem overLimit = whyOverLimit(log);
        Problem problem = failedPlanning != null
                ? new Problem("planning_failed", failedPlanning.reason())
                : overLimit != null ? overLimit : whyDegraded(header);
        Status status = overLimit != null ? Status.OVER_LIMIT : problem == null ? Status.OK : Status.DEGRADED;
        StoredActivity.Builder activity =
                header.activity().toBuilder().setStatus(Stored.number(status)).clearProblem();
        Stored.ifPresent(problem, cause -> activity.setProblem(Stored.problem(cause.code(), cause.message())));
        return activity;
    }

    /** What the gauges count of a session; null if it is {@code ok} and has no request out. */
    static byte @Nullable [] backlogValue(Header header) {
        StoredBacklog.Builder stored = StoredBacklog.newBuilder()
                .setStatus(header.activity().getStatus())
                .setDormant(header.activity().getDormant());
        if (header.work().hasPending()) {
            stored.setPendingSince(header.work().getPending().getSince());
        }
        return header.status() == Status.OK && !header.work().hasPending()
                ? null
                : Stored.BACKLOG.write(stored.build());
    }

    private static @Nullable Problem whyOverLimit(Log log) {
        Header header = log.header();
        Policy policy = header.policy();
        if (header.tokens() <= policy.limit()) {
            return header.size().bytes() <= log.limits().maxViewBytes()
                    ? null
                    : new Problem(
                            "context_limit_exceeded",
                            "the context has more than four times max_record_bytes; send a compact event, or unpin items");
        }
        long floor = header.project(header.floor());
        if ((policy.autoCompact() && floor > policy.limit() / 4L * 3)
                || Budgets.of(log).floorExceedsLimit()) {
            return new Problem(
                    "context_required_too_large",
                    "instructions, tools, pins and overhead take %d tokens of a limit of %d"
                            .formatted(floor, policy.limit()));
        }
        return new Problem(
                "context_limit_exceeded",
                policy.autoCompact()
                        ? "the last group is over the limit, and holds what cannot be clipped"
                        : "the context is over the limit and auto_compact is off; send a compact event");
    }

    private static @Nullable Problem whyDegraded(Header header) {
        if (header.work().hasFailure()) {
            return new Problem("summarizer_failed", header.work().getFailure());
        }
        String until = header.activity().getDormant() ? "the next event asks for the summary" : "the summary arrives";
        return header.generation().getSummaryPending()
                ? new Problem("summary_pending", "a digest stands in until " + until)
                : null;
    }
}

package io.compactor.resilience.fleet;

import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import java.net.URI;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** A stand-in summarizer that is slow and fails one call in five. No two of its summaries are alike. */
public final class SlowModel implements AutoCloseable {
    /** The header in which a worker gives its name. */
    static final String CALLER = "X-Worker";

    private final StandInModel server = new StandInModel();
    private final Map<Integer, String> unanswered = new ConcurrentHashMap<>();

    SlowModel(long seed) {
        Random random = new Random(seed);
        server.script(call -> {
            int delay = random.nextInt(10) == 0 ? 3_000 : 100 + random.nextInt(900);
            unanswered.put(call.number(), call.headers().getFirst(CALLER));
            return reply(random)
                    .after(new CompletableFuture<>()
                            .completeOnTimeout("", delay, TimeUnit.MILLISECONDS)
                            .thenRun(() -> unanswered.remove(call.number())));
        });
    }

    private static StandInReply reply(Random random) {
        return switch (random.nextInt(20)) {
            case 0 -> StandInReply.error(429, "rate_limit_exceeded", "Slow down.");
            case 1 -> StandInReply.error(500, "server_error", "Something broke.");
            case 2 -> StandInReply.raw(502, "<html>Bad Gateway</html>");
            case 3 -> StandInReply.text("The work", StandInReply.Ending.TRUNCATED);
            default -> StandInReply.text("Recap " + UUID.randomUUID() + ": the work went on.");
        };
    }

    public int port() {
        return URI.create(server.url()).getPort();
    }

    public boolean isAnswering(Child worker) {
        return unanswered.containsValue(worker.name());
    }

    @Override
    public void close() {
        server.close();
    }
}

package io.compactor.resilience;

import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A stand-in model that is slow and fails one call in five, alone in a process. No two of its summaries are alike. */
public final class ModelProcess {
    private ModelProcess() {}

    static Child child(long seed, Path logs) {
        int port = Child.freePort();
        List<String> command = Child.leanJava(
                512, "-cp", System.getProperty("java.class.path"), ModelProcess.class.getName(), "" + port, "" + seed);
        return new Child("model", port, logs, command, Map.of());
    }

    public static void main(String[] arguments) {
        Random random = new Random(Long.parseLong(arguments[1]));
        new StandInModel(Integer.parseInt(arguments[0])).script(call -> {
            int delay = random.nextInt(10) == 0 ? 3_000 : 100 + random.nextInt(900);
            return reply(random).after(new CompletableFuture<>().completeOnTimeout("", delay, TimeUnit.MILLISECONDS));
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
}

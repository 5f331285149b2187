package io.compactor.proxy;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.concurrent.Futures;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Passes a provider's answer on byte for byte. It asks for a chunk only when the client has taken the one before. */
final class Relay {
    private static final byte[] NOTHING = new byte[0];

    private final UpstreamAnswer answer;
    private final ClientConnection client;
    private final Consumer<byte[]> watch;
    private final Executor threads;
    private final Function<JsonNode, CompletableFuture<?>> report;
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    /** Null if no usage is wanted, and once it is reported. */
    private @Nullable UsageReader usage;

    /** The event that completes the answer waits for {@code report}, so that the client's next request finds the usage recorded. */
    Relay(
            UpstreamAnswer answer,
            ClientConnection client,
            @Nullable UsageReader usage,
            Function<JsonNode, CompletableFuture<?>> report,
            Consumer<byte[]> watch,
            Executor threads) {
        this.watch = watch;
        this.answer = answer;
        this.client = client;
        this.usage = usage;
        this.report = report;
        this.threads = threads;
    }

    /** Completes once the answer has ended. If either side fails, the client's connection is closed. */
    CompletableFuture<Void> run() {
        client.begin(answer.status(), answer.headers());
        continueAfter(client.write(NOTHING).thenApply(head -> true));
        return ended;
    }

    /** Each step starts the next without returning it, since a chain of futures would grow with the answer. */
    private void continueAfter(CompletableFuture<Boolean> step) {
        var unused = step.whenComplete((more, failure) -> {
            if (failure != null) {
                client.breakOff();
                ended.complete(null);
            } else if (more) {
                continueAfter(Futures.start(answer::next).thenComposeAsync(this::pass, threads));
            } else {
                ended.complete(null);
            }
        });
    }

    private CompletableFuture<Boolean> pass(Optional<byte[]> chunk) {
        chunk.ifPresent(watch);
        if (usage == null || (chunk.isPresent() && !usage.add(chunk.get()))) {
            return write(chunk);
        }
        CompletableFuture<?> reported = usage.usage().map(report).orElse(CompletableFuture.completedFuture(null));
        byte[] bytes = chunk.orElse(NOTHING);
        int last = Math.max(0, bytes.length - usage.closingBytes());
        usage = null;
        CompletableFuture<?> written = last == 0 ? reported : client.write(Arrays.copyOf(bytes, last));
        return CompletableFuture.allOf(written, reported)
                .thenCompose(done -> write(chunk.map(whole -> Arrays.copyOfRange(whole, last, whole.length))));
    }

    /** Completes with whether more may follow. */
    private CompletableFuture<Boolean> write(Optional<byte[]> chunk) {
        return chunk.map(client::write).orElseGet(client::end).thenApply(written -> chunk.isPresent());
    }
}

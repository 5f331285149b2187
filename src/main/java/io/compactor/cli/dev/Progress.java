package io.compactor.cli.dev;

import io.compactor.concurrent.Futures;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarConsumer;
import me.tongfei.progressbar.ProgressBarStyle;

/** Works through logs on several threads, under one progress bar on standard error. */
final class Progress {
    private static final int WIDTH = 78;
    private static final int TERMINAL_INTERVAL_MILLIS = 200;
    private static final int FILE_INTERVAL_MILLIS = 10_000;

    private Progress() {}

    /** The results in the order of the logs. {@code work} calls its second argument after each step of its log. */
    static <T> List<T> over(
            LogOptions.Logs logs,
            String task,
            int threads,
            PrintWriter err,
            BiFunction<LogOptions.Log, Runnable, T> work) {
        boolean terminal = onTerminal();
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try (ProgressBar bar = new ProgressBarBuilder()
                .setTaskName(task)
                .setInitialMax(logs.steps())
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(terminal ? TERMINAL_INTERVAL_MILLIS : FILE_INTERVAL_MILLIS)
                .setConsumer(printer(err, terminal))
                .build()) {
            List<CompletableFuture<T>> results = logs.all().stream()
                    .map(log -> CompletableFuture.supplyAsync(() -> work.apply(log, bar::step), pool))
                    .toList();
            return results.stream().map(Futures::join).toList();
        } finally {
            pool.shutdownNow();
            err.print(terminal ? System.lineSeparator() : "");
            err.flush();
        }
    }

    /** Java 17 has no {@code Console.isTerminal}. Where a newer one gives a file a console, its bar is redrawn too. */
    @SuppressWarnings("SystemConsoleNull")
    private static boolean onTerminal() {
        return System.console() != null;
    }

    /** A terminal shows one line that is redrawn; a file gets a line now and then. */
    private static ProgressBarConsumer printer(PrintWriter err, boolean terminal) {
        AtomicReference<String> shown = new AtomicReference<>("");
        return new DelegatingProgressBarConsumer(
                bar -> {
                    if (!bar.equals(shown.getAndSet(bar))) {
                        err.print(terminal ? "\r" + bar : bar + "\n");
                        err.flush();
                    }
                },
                WIDTH);
    }
}

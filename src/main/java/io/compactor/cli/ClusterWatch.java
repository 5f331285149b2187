package io.compactor.cli;

import io.compactor.Internal;
import io.compactor.concurrent.Daemons;
import io.compactor.topology.Cluster;
import io.compactor.topology.PipelineException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lets a command give up on a cluster that has been silent for {@code kafka.connect_timeout}. Kafka's clients would wait
 * for ever, which only a service should.
 */
@Internal
public final class ClusterWatch implements AutoCloseable {
    private final Cluster cluster;
    private final Consumer<PipelineException> onLost;
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(new Daemons("cluster-watch"));
    private volatile @Nullable PipelineException lost;

    private ClusterWatch(Cluster cluster, Consumer<PipelineException> onLost) {
        this.cluster = cluster;
        this.onLost = onLost;
    }

    /** Returns once a broker has answered. {@code onLost} hears the cause at most once, and must not block. */
    public static ClusterWatch start(Configuration configuration, Consumer<PipelineException> onLost) {
        ClusterWatch watch = new ClusterWatch(Cluster.connect(configuration.kafka(), configuration.topics()), onLost);
        var unused = watch.thread.scheduleWithFixedDelay(watch::ask, 1, 1, TimeUnit.SECONDS);
        return watch;
    }

    private void ask() {
        try {
            cluster.requireAnswer();
        } catch (PipelineException e) {
            if (!thread.isShutdown()) {
                thread.shutdown();
                lost = e;
                onLost.accept(e);
            }
        }
    }

    /** Throws the cause, once the cluster is lost. */
    public void check() {
        PipelineException cause = lost;
        if (cause != null) {
            throw cause;
        }
    }

    @Override
    public void close() {
        thread.shutdownNow();
        cluster.close();
    }
}

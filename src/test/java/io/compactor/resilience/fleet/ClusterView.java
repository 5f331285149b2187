package io.compactor.resilience.fleet;

import static java.util.stream.Collectors.toMap;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** What the broker knows of a fleet. */
public final class ClusterView implements AutoCloseable {
    public static final String PROCESSORS = "compactor";
    public static final String WORKERS = "compactor-workers";

    private final Admin admin;

    public ClusterView(Map<String, Object> client) {
        client.putAll(Map.of("reconnect.backoff.max.ms", 200, "retry.backoff.max.ms", 200));
        admin = Admin.create(client);
    }

    boolean isStable(String group, int members) throws ExecutionException, InterruptedException {
        ConsumerGroupDescription found = describe(group);
        return found.groupState() == GroupState.STABLE && found.members().size() == members;
    }

    /** Whether the group has dropped this process, and given its partitions to those that are left. */
    public boolean goesOnWithout(String group, Child process) throws ExecutionException, InterruptedException {
        ConsumerGroupDescription found = describe(group);
        return List.of(GroupState.STABLE, GroupState.EMPTY).contains(found.groupState())
                && found.members().stream()
                        .noneMatch(member -> member.groupInstanceId().orElse("").startsWith(process.name()));
    }

    /** Whether a producer whose id holds this text has a transaction open. */
    public boolean hasOpenTransaction(String producer) throws ExecutionException, InterruptedException {
        var open = new ListTransactionsOptions().filterStates(List.of(TransactionState.ONGOING));
        return admin.listTransactions(open).all().get().stream()
                .anyMatch(transaction -> transaction.transactionalId().contains(producer));
    }

    public boolean hasResults() throws ExecutionException, InterruptedException {
        return ends("compaction-results", IsolationLevel.READ_COMMITTED).values().stream()
                .allMatch(end -> end > 0);
    }

    /** Becomes true once the workers have answered every request that is committed now. */
    public Callable<Boolean> requestsAnswered() throws ExecutionException, InterruptedException {
        Map<TopicPartition, Long> ends = ends("compaction-requests", IsolationLevel.READ_COMMITTED);
        return () -> {
            var commits = admin.listConsumerGroupOffsets(WORKERS)
                    .partitionsToOffsetAndMetadata()
                    .get();
            return ends.entrySet().stream()
                    .allMatch(end -> end.getValue()
                            <= (commits.get(end.getKey()) == null
                                    ? 0
                                    : commits.get(end.getKey()).offset()));
        };
    }

    /** An open transaction hides from readers what others have committed behind it. */
    public boolean hasNoOpenOutput() throws ExecutionException, InterruptedException {
        for (String topic : List.of("compactor-commands", "compaction-requests", "compacted-windows")) {
            if (!ends(topic, IsolationLevel.READ_COMMITTED).equals(ends(topic, IsolationLevel.READ_UNCOMMITTED))) {
                return false;
            }
        }
        return true;
    }

    private Map<TopicPartition, Long> ends(String topic, IsolationLevel level)
            throws ExecutionException, InterruptedException {
        Map<TopicPartition, OffsetSpec> latest = IntStream.range(0, Fleet.PARTITIONS)
                .boxed()
                .collect(toMap(n -> new TopicPartition(topic, n), n -> OffsetSpec.latest()));
        return admin.listOffsets(latest, new ListOffsetsOptions(level)).all().get().entrySet().stream()
                .collect(toMap(Map.Entry::getKey, end -> end.getValue().offset()));
    }

    private ConsumerGroupDescription describe(String group) throws ExecutionException, InterruptedException {
        return admin.describeConsumerGroups(List.of(group)).all().get().get(group);
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}

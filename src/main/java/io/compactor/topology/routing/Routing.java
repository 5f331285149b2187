package io.compactor.topology.routing;

import io.compactor.session.Sessions;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsMetadata;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.state.HostInfo;
import org.jspecify.annotations.Nullable;

/** Who has which partition, as of the last rebalance that this instance took part in. */
public record Routing(
        KafkaStreams streams, String commandTopic, @Nullable HostInfo self) {

    /** The partitions that are assigned to other instances. Throws {@link Sessions.Unavailable}. */
    Map<Integer, URI> elsewhere() {
        Map<Integer, URI> owners = new HashMap<>();
        try {
            for (StreamsMetadata instance : streams.metadataForAllStreamsClients()) {
                for (TopicPartition partition : instance.topicPartitions()) {
                    if (partition.topic().equals(commandTopic)
                            && !instance.hostInfo().equals(self)) {
                        owners.put(partition.partition(), URI.create("http://" + address(instance.hostInfo())));
                    }
                }
            }
        } catch (IllegalStateException | InvalidStateStoreException e) {
            throw new Sessions.Unavailable("this instance is starting or stopping");
        }
        return owners;
    }

    public static String address(HostInfo host) {
        return (host.host().contains(":") ? "[" + host.host() + "]" : host.host()) + ":" + host.port();
    }
}

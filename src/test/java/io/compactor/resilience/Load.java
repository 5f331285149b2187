package io.compactor.resilience;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.resilience.fleet.Api;
import io.compactor.resilience.fleet.Fleet;
import io.compactor.resilience.fleet.Patience;
import io.compactor.resilience.verify.Conversation;
import io.compactor.resilience.verify.Conversation.Channel;
import io.compactor.resilience.verify.Evidence;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;

/** Agents that each write to a session, one event at a time: two over HTTP and two over Kafka for every partition. */
final class Load implements AutoCloseable {
    static final List<String> FORMATS = List.of("chat", "responses", "anthropic");

    private static final long RETRY_MILLIS = 400;

    private final Fleet fleet;
    private final long pauseMillis;
    private final Api api = new Api();
    private final KafkaProducer<byte[], byte[]> producer;
    private final List<Agent> agents = new ArrayList<>();
    private final Loops running = new Loops();
    private final Queue<Wait> writes = new ConcurrentLinkedQueue<>();

    /** {@code pauseMillis} is the mean time between an agent's events. */
    Load(Fleet fleet, long seed, long pauseMillis) {
        this.pauseMillis = pauseMillis;
        this.fleet = fleet;
        Map<String, Object> settings = fleet.client();
        settings.putAll(Map.of("delivery.timeout.ms", Integer.MAX_VALUE, "max.block.ms", Patience.LIMIT.toMillis()));
        producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        for (int partition = 0; partition < Fleet.PARTITIONS; partition++) {
            for (Channel channel : List.of(Channel.HTTP, Channel.HTTP, Channel.KAFKA, Channel.KAFKA_WITHOUT_IDS)) {
                int number = agents.size();
                String format = FORMATS.get(number % FORMATS.size());
                agents.add(new Agent(new Conversation(idIn(partition, number), format, channel, seed)));
            }
        }
        agents.forEach(agent -> running.start(agent::talk));
    }

    private static String idIn(int partition, int number) {
        return IntStream.iterate(0, n -> n + 1)
                .mapToObj(n -> "s" + number + "-" + n)
                .filter(id -> Utils.toPositive(Utils.murmur2(id.getBytes(UTF_8))) % Fleet.PARTITIONS == partition)
                .findFirst()
                .orElseThrow();
    }

    /** Becomes true once every agent has had an event acknowledged that it began to send after this call. */
    BooleanSupplier progress() {
        int[] before =
                agents.stream().mapToInt(agent -> agent.acknowledged.get()).toArray();
        return () -> IntStream.range(0, before.length)
                .allMatch(i -> agents.get(i).acknowledged.get() >= before[i] + 2);
    }

    /** One session that is written over HTTP, with the events that have been acknowledged so far. */
    Evidence.Sent anyOverHttp(Random random) {
        List<Agent> choice = agents.stream()
                .filter(agent -> agent.conversation.channel() == Channel.HTTP)
                .toList();
        Agent agent = choice.get(random.nextInt(choice.size()));
        return new Evidence.Sent(agent.conversation, agent.acknowledged.get(), List.of());
    }

    /** Throws what has stopped an agent. */
    void check() {
        running.check();
    }

    /** Lets every agent see its last event acknowledged, so that none has an unknown outcome. */
    List<Evidence.Sent> finish() {
        running.finish(fleet::check);
        return agents.stream()
                .map(agent -> new Evidence.Sent(agent.conversation, agent.acknowledged.get(), agent.answers))
                .toList();
    }

    /** From the first try of each HTTP write to its answer. */
    List<Wait> writes() {
        return List.copyOf(writes);
    }

    @Override
    public void close() {
        running.close();
        producer.close(Duration.ZERO);
    }

    private final class Agent {
        final Conversation conversation;
        final Random random;
        final AtomicInteger acknowledged = new AtomicInteger();
        final List<JsonNode> answers = new ArrayList<>();
        volatile long postingSince = Long.MAX_VALUE;

        Agent(Conversation conversation) {
            this.conversation = conversation;
            this.random = new Random(conversation.seed() + conversation.id().hashCode());
        }

        void talk() throws InterruptedException, ExecutionException {
            while (running.goOnAfter(pauseMillis())) {
                int n = acknowledged.get() + 1;
                byte[] event = Json.bytes(conversation.event(n));
                if (conversation.channel() == Channel.HTTP) {
                    answers.add(post(event, n % 5 == 0));
                } else {
                    produce(event);
                    if (conversation.channel() == Channel.KAFKA && n % 5 == 0) {
                        produce(event);
                    }
                }
                acknowledged.set(n);
            }
        }

        /** Longer over Kafka while an HTTP write is waiting, so that a slow machine is not buried under a backlog. */
        private long pauseMillis() {
            long now = System.currentTimeMillis();
            long stalled =
                    now - agents.stream().mapToLong(agent -> agent.postingSince).reduce(now, Math::min);
            return pauseMillis / 2
                    + random.nextLong(pauseMillis)
                    + (conversation.channel() == Channel.HTTP ? 0 : Math.min(stalled / 4, 3_000));
        }

        /** Partitions by another rule than the service does, as other clients would. */
        private void produce(byte[] event) throws InterruptedException, ExecutionException {
            int partition = Math.floorMod(conversation.id().hashCode(), Fleet.PARTITIONS);
            producer.send(new ProducerRecord<>(
                            "conversation-events", partition, conversation.id().getBytes(UTF_8), event))
                    .get();
        }

        private JsonNode post(byte[] event, boolean withContext) throws InterruptedException {
            String path = "/v1/sessions/" + conversation.id() + "/events" + (withContext ? "?return=context" : "");
            long start = System.currentTimeMillis();
            postingSince = start;
            while (true) {
                long waited = System.currentTimeMillis() - start;
                // Short at first, for the process may be frozen; then longer, for it may only be slow.
                Duration timeout = Duration.ofMillis(Math.max(3_000, waited / 3));
                try {
                    JsonNode answer = api.post(fleet.anyPort(random), path, event, timeout);
                    postingSince = Long.MAX_VALUE;
                    writes.add(new Wait(start, System.currentTimeMillis()));
                    return answer;
                } catch (IOException tryAgain) {
                    TimeUnit.MILLISECONDS.sleep(RETRY_MILLIS + Math.min(waited / 20, 1_000));
                }
            }
        }
    }
}

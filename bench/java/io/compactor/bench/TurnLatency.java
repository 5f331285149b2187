package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.topology.Baseline;
import io.compactor.topology.Topic;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.errors.WakeupException;

/** A turn over HTTP that returns a context of 100,000 tokens, against an event's trip through the stateless topology. */
record TurnLatency(Rig rig, Workload workload, Scale scale, Report report) {
    private static final int SESSIONS = 200;
    private static final int CONTEXT_TOKENS = 100_000;
    private static final Duration GAP = Duration.ofMillis(20);
    /** A response and the result of its call. */
    private static final int ITEMS_A_TURN = 2;

    private interface Trip {
        double millis(String session, byte[] event) throws Exception;
    }

    private interface Agent {
        Api.Turn turn(Api api, String session, byte[] event) throws IOException;
    }

    void run() throws Exception {
        report.heading("Turns at 50 a second over " + SESSIONS + " sessions");
        Queue<Double> tokens = new ConcurrentLinkedQueue<>();
        Map<String, String> cursors = new ConcurrentHashMap<>();
        List<Samples> whole = ours(tokens, (api, session, event) -> api.turn(session, event, false));
        List<Samples> since = ours(tokens, (api, session, event) -> api.turn(session, event, cursors));
        List<Samples> floor;
        try (Installation running = rig.install(Host.Part.STATELESS);
                Echo echo = new Echo(running)) {
            List<Conversation> sessions = workload.sessions("turns", SESSIONS, 1);
            sessions.forEach(session -> session.take(session.itemsFor(CONTEXT_TOKENS)));
            floor = repeats(sessions, echo);
        }
        report.figure("turn_context_tokens", Samples.of(new Samples(List.copyOf(tokens)).median()));
        report.figure("turn_p50_ms", Samples.of(whole, Samples::median));
        report.figure("turn_since_p50_ms", Samples.of(since, Samples::median));
        report.figure("floor_p50_ms", Samples.of(floor, Samples::median));
        report.figure("turn_p99_ms", percentile99(whole));
        report.figure("turn_since_p99_ms", percentile99(since));
        report.figure("floor_p99_ms", percentile99(floor));
        Samples floorMedians = Samples.of(floor, Samples::median);
        report.figure(
                "whole_turn_latency_vs_floor",
                Samples.of(whole, Samples::median).over(floorMedians));
        report.figure("whole_turn_latency_vs_floor_p99", percentile99(whole).over(percentile99(floor)));
        report.figure(
                Target.TURN_LATENCY_VS_FLOOR, Samples.of(since, Samples::median).over(floorMedians));
        report.figure(Target.TURN_LATENCY_VS_FLOOR_P99, percentile99(since).over(percentile99(floor)));
    }

    private List<Samples> ours(Queue<Double> tokens, Agent agent) throws Exception {
        try (Installation running = rig.install(Host.Part.PRODUCT);
                Feeder feeder = new Feeder(running)) {
            List<Conversation> sessions = workload.sessions("turns", SESSIONS, 1);
            sessions.forEach(session -> feeder.add(session.id(), session.next(session.itemsFor(CONTEXT_TOKENS))));
            feeder.release();
            return repeats(sessions, (session, event) -> {
                Api.Turn turn = agent.turn(running.api(), session, event);
                tokens.add((double) turn.tokens());
                return turn.millis();
            });
        }
    }

    /** Over all repeats together, since one has too few turns for it. */
    private static Samples percentile99(List<Samples> repeats) {
        return Samples.of(new Samples(
                        repeats.stream().flatMap(one -> one.values().stream()).toList())
                .quantile(0.99));
    }

    private List<Samples> repeats(List<Conversation> sessions, Trip trip) throws Exception {
        int warmUp = 5 * scale.turns();
        turns(sessions, trip, 0, warmUp, GAP.dividedBy(3));
        List<Samples> repeats = new ArrayList<>();
        for (int i = 0; i < scale.repeats(); i++) {
            repeats.add(turns(sessions, trip, warmUp + i * scale.turns(), scale.turns(), GAP));
        }
        return repeats;
    }

    private static Samples turns(List<Conversation> sessions, Trip trip, int first, int count, Duration gap)
            throws Exception {
        List<Callable<Double>> turns = new ArrayList<>();
        for (int i = first; i < first + count; i++) {
            Conversation session = sessions.get(i % sessions.size());
            byte[] event = session.next(ITEMS_A_TURN);
            turns.add(() -> trip.millis(session.id(), event));
        }
        return new Samples(Crowd.run(turns, gap));
    }

    /** Sends an event straight to Kafka, and waits until a committed copy of it comes out. */
    private static final class Echo implements Trip, AutoCloseable {
        private final Installation target;
        private final KafkaProducer<byte[], byte[]> producer;
        private final KafkaConsumer<byte[], byte[]> copies;
        private final Map<String, CompletableFuture<Long>> arrivals = new ConcurrentHashMap<>();

        Echo(Installation target) {
            this.target = target;
            producer = target.producer(Map.of("linger.ms", 0));
            copies = target.consumer(Baseline.COPIES);
            new Thread(this::listen, "copies").start();
        }

        @Override
        public double millis(String session, byte[] event) throws Exception {
            CompletableFuture<Long> arrival = new CompletableFuture<>();
            arrivals.put(new String(event, UTF_8), arrival);
            long start = System.nanoTime();
            producer.send(target.record(Topic.EVENTS, session, event)).get();
            return (arrival.get(1, TimeUnit.MINUTES) - start) / 1e6;
        }

        private void listen() {
            try (copies) {
                while (true) {
                    var records = copies.poll(Duration.ofSeconds(1));
                    long now = System.nanoTime();
                    records.forEach(copy ->
                            arrivals.remove(new String(copy.value(), UTF_8)).complete(now));
                }
            } catch (WakeupException closed) {
                arrivals.clear();
            }
        }

        @Override
        public void close() {
            copies.wakeup();
            producer.close();
        }
    }
}

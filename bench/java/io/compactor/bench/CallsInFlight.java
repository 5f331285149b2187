package io.compactor.bench;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.topology.Topic;
import io.compactor.transcript.Item;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** How many slow calls one worker holds at once while it keeps 90% of the rate that so many calls allow. */
record CallsInFlight(Rig rig, Workload workload, Scale scale, Report report) {
    private static final int FIRST_TRY = 2_000;
    private static final int ITEMS_A_REQUEST = 10;
    /** What a default policy summarizes at once. */
    private static final int FULL_SIZE_TOKENS = 100_000;

    private static final int FULL_SIZE_REQUESTS = 1_500;
    /** As long as a real model takes. Shorter calls would end before so many have been sent. */
    private static final Duration FULL_SIZE_CALL = Duration.ofSeconds(30);

    void run() throws Exception {
        report.heading("One worker, with calls that take 5 s");
        for (int concurrency = FIRST_TRY; concurrency > 0; concurrency /= 2) {
            rig.model().answerAfter(StandIn.SLOW, null);
            Samples share = shareOfIdealRate(concurrency);
            report.figure("share_of_ideal_rate_at_" + concurrency, share);
            if (share.median() >= 0.9) {
                report.figure(Target.CALLS_IN_FLIGHT, Samples.of(rig.model().mostHeld()));
                break;
            }
        }
        if (scale.slowRepeats() > 1) {
            rig.model().answerAfter(FULL_SIZE_CALL, null);
            answer(FIRST_TRY, FULL_SIZE_REQUESTS, session -> session.itemsFor(FULL_SIZE_TOKENS));
            report.figure(
                    Target.FULL_SIZE_CALLS_IN_FLIGHT, Samples.of(rig.model().mostHeld()));
        }
    }

    /** Results come in rounds of {@code concurrency}. Ideally each follows the one a round before it by one call's time. */
    private Samples shareOfIdealRate(int concurrency) throws Exception {
        int rounds = scale.slowRepeats() + 1;
        List<Long> arrivals = answer(concurrency, rounds * concurrency, session -> ITEMS_A_REQUEST);
        return Samples.of(
                IntStream.range(1, rounds).boxed().toList(),
                round -> StandIn.SLOW.toMillis()
                        / IntStream.range(round * concurrency, (round + 1) * concurrency)
                                .mapToLong(i -> arrivals.get(i) - arrivals.get(i - concurrency))
                                .average()
                                .orElseThrow());
    }

    /** Has one worker answer {@code count} requests, and returns the times of the results, in order. */
    private List<Long> answer(int concurrency, int count, ToIntFunction<Conversation> items) throws Exception {
        List<Long> arrivals = new ArrayList<>();
        try (Installation running = rig.install(Host.Part.PRODUCT, "worker", Map.of("concurrency", concurrency));
                var results = running.consumer(Topic.RESULTS)) {
            send(running, count, items);
            Instant deadline = Instant.now().plus(Duration.ofMinutes(3));
            while (arrivals.size() < count) {
                if (Instant.now().isAfter(deadline)) {
                    throw new IOException("the worker answered only " + arrivals.size() + " requests in three minutes");
                }
                for (ConsumerRecord<byte[], byte[]> result : results.poll(Duration.ofSeconds(1))) {
                    if (CompactionResult.read(result.value()).summary() == null) {
                        throw new IOException("a call to the stand-in model failed");
                    }
                    arrivals.add(result.timestamp());
                }
            }
        }
        arrivals.sort(null);
        return arrivals;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A lost request shows as a missing result.
    private void send(Installation running, int count, ToIntFunction<Conversation> items) {
        try (var producer = running.producer(Map.of())) {
            for (Conversation session : workload.sessions("calls", count, 1)) {
                producer.send(running.record(
                        Topic.REQUESTS, session.id(), Json.bytes(request(session, items.applyAsInt(session)))));
            }
        }
    }

    private static CompactionRequest request(Conversation session, int items) {
        return new CompactionRequest(
                1,
                session.id(),
                0,
                "req_" + session.id(),
                1,
                CompactionRequest.Kind.HISTORY,
                new CompactionRequest.Range(1, items),
                session.script().format(),
                null,
                "default",
                session.take(items).stream().map(Item::json).toList(),
                LongStream.rangeClosed(1, items).boxed().toList(),
                null,
                null,
                false,
                8_000,
                2_000,
                null,
                null,
                Map.of(),
                Instant.now().toString());
    }
}

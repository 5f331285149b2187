package io.compactor.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.compactor.provider.SummarizerSettings;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import io.compactor.testing.SummaryRequests;
import io.compactor.testing.TestKafka;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.header.Headers;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WorkerIT {
    private static final WorkerSettings ABRUPT = WorkerSettings.of(null, null, null, null, Duration.ZERO);
    private static final WorkerSettings TINY_QUEUE = WorkerSettings.of(8, 2_000L, null, null, Duration.ZERO);

    private final StandInModel model = new StandInModel();
    private Bench bench;

    @AfterEach
    void stop() {
        bench.close();
        model.close();
        assertThat(bench.fatal).isEmpty();
    }

    @Test
    void onlyACommittedRequestIsAnsweredWithHeadersAndCostAndLagReachesZero() throws Exception {
        bench = new Bench(1);
        String trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
        try (KafkaProducer<byte[], byte[]> producer = TestKafka.producer(Map.of("transactional.id", bench.group))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(bench.request("aborted", "")).get();
            producer.abortTransaction();
            producer.beginTransaction();
            ProducerRecord<byte[], byte[]> request = bench.request("团队/1", "");
            request.headers().add("traceparent", trace.getBytes(UTF_8));
            producer.send(request).get();
            producer.commitTransaction();
        }
        bench.start(ABRUPT, summarizer(""));

        Headers headers =
                TestKafka.awaitRecords(bench.results, "团队/1", 1).get(0).headers();
        assertThat(headers.lastHeader("traceparent").value()).asString(UTF_8).isEqualTo(trace);
        assertThat(headers.lastHeader("ce_specversion").value()).asString(UTF_8).isEqualTo("1.0");
        bench.awaitCommitted(4);
        assertThat(bench.awaitResults(1)).singleElement().satisfies(result -> {
            assertThat(result.summary()).isEqualTo(model.calls().get(0).summary());
            assertThat(result.usage().outputTokens()).isEqualTo(StandInReply.OUTPUT_TOKENS);
            assertThat(result.startedAt()).isNotNull();
        });
    }

    @Test
    void twoThousandCallsAreInFlightWithoutAThreadEach() throws Exception {
        bench = new Bench(2);
        CompletableFuture<Void> released = model.hold();
        int threadsBefore = Thread.activeCount();
        bench.start(ABRUPT, summarizer("concurrency: 2000, timeout: '3m'"));
        IntStream.range(0, 2_010).forEach(n -> bench.send("s" + n, ""));

        model.awaitCalls(2_000);
        await(() -> bench.gauge("compactor.worker.queued", "default") == 10);
        assertThat(model.calls()).hasSize(2_000);
        assertThat(Thread.activeCount() - threadsBefore).isLessThan(200);
        released.complete(null);
        assertThat(bench.awaitResults(2_010)).hasSize(2_010).allMatch(result -> result.summary() != null);
    }

    @Test
    void aHangingSummarizerStarvesNoOtherAndItsBacklogIsReadAgainLater() throws Exception {
        bench = new Bench(1);
        CompletableFuture<Void> released = model.hold();
        bench.start(TINY_QUEUE, summarizer("concurrency: 2"));
        for (int n = 0; n < 30; n++) {
            bench.send("slow" + n, "");
            bench.send("quick" + n, "summarizer: 'local'");
        }

        assertThat(bench.awaitResults(30)).allMatch(result -> result.sessionId().startsWith("quick"));
        assertThat(bench.gauge("compactor.worker.queued", "default")).isEqualTo(28);
        assertThat(bench.gauge("compactor.worker.queue.bytes", "default")).isBetween(1.0, 2_000.0);
        released.complete(null);
        bench.awaitCommitted(60);
        assertThat(bench.awaitResults(60))
                .extracting(CompactionResult::sessionId)
                .doesNotHaveDuplicates();
        assertThat(model.calls()).hasSize(30);
    }

    @Test
    void aFullBacklogPausesReadingAndLosesNothing() throws Exception {
        bench = new Bench(2);
        CompletableFuture<Void> released = model.hold();
        bench.start(WorkerSettings.of(2, null, 1L, 6, Duration.ZERO), summarizer(""));
        IntStream.range(0, 20).forEach(n -> bench.send("s" + n, ""));

        model.awaitCalls(1);
        await(() -> bench.gauge("compactor.worker.queued", "default") == 5);
        assertThat(model.calls()).as("in_flight_bytes lets one through").hasSize(1);
        released.complete(null);
        assertThat(bench.awaitResults(20))
                .extracting(CompactionResult::sessionId)
                .doesNotHaveDuplicates();
    }

    @Test
    void aParkedRequestThatRetentionDeletedIsGivenUp() throws Exception {
        bench = new Bench(1);
        CompletableFuture<Void> released = model.hold();
        bench.start(WorkerSettings.of(1, null, null, null, Duration.ZERO), summarizer("concurrency: 1"));
        IntStream.range(0, 6).forEach(n -> bench.send("s" + n, ""));
        model.awaitCalls(1);
        await(() -> bench.gauge("compactor.worker.queued", "default") == 5);

        bench.admin
                .deleteRecords(Map.of(new TopicPartition(bench.requests, 0), RecordsToDelete.beforeOffset(5)))
                .all()
                .get();
        released.complete(null);

        bench.awaitCommitted(6);
        assertThat(bench.awaitResults(2))
                .extracting(CompactionResult::sessionId)
                .contains("s0", "s5");
        assertThat(bench.skipped("expired")).isBetween(3.0, 4.0);
    }

    @Test
    void theNextWorkerRepeatsOnlyTheCallThatWasInFlight() throws Exception {
        bench = new Bench(1);
        model.script(call -> call.text().contains("<s0>")
                ? StandInReply.good().after(new CompletableFuture<>())
                : StandInReply.good());
        Worker first = bench.start(ABRUPT, summarizer(""));
        IntStream.range(0, 50).forEach(n -> bench.send("s" + n, ""));
        model.awaitCalls(50);

        // What a crash would leave behind: a commit made while the worker runs.
        await(() -> FinishedOffsets.of(bench.committed()).firstOpenFrom(1) == 50);
        assertThat(bench.committed().offset()).isZero();
        first.close();
        model.script(call -> StandInReply.good());
        bench.start(ABRUPT, summarizer(""));

        bench.awaitCommitted(50);
        assertThat(model.calls()).hasSize(51);
        assertThat(bench.awaitResults(50)).hasSize(50).allMatch(result -> result.summary() != null);
    }

    @Test
    void supersededRequestsAreNotPaidFor() throws Exception {
        bench = new Bench(1);
        CompletableFuture<Void> released = model.hold();
        bench.start(ABRUPT, summarizer("concurrency: 1"));
        bench.send("running", "");
        model.awaitCalls(1);
        bench.send("running", "attempt: 2");
        bench.send("waiting", "");
        bench.send("waiting", "attempt: 2");
        bench.send("replaced", "");
        bench.send("replaced", "request_id: 'next'");
        await(() -> bench.skipped("superseded") == 3);
        released.complete(null);

        bench.awaitCommitted(6);
        assertThat(model.calls()).hasSize(3);
        assertThat(bench.awaitResults(3))
                .extracting(CompactionResult::sessionId, CompactionResult::requestId, CompactionResult::attempt)
                .containsExactly(tuple("running", "r", 2), tuple("waiting", "r", 2), tuple("replaced", "next", 1));

        bench.send("running", "attempt: 3");
        assertThat(bench.awaitResults(4).get(3).attempt())
                .as("a retry after a result is a new call")
                .isEqualTo(3);
    }

    @Test
    void whatCannotBeWorkedOnIsAnsweredOrCountedAndLaterRequestsGoOn() throws Exception {
        bench = new Bench(1);
        model.script(
                call -> call.text().contains("<wordy>") ? StandInReply.text("x".repeat(600_000)) : StandInReply.good());
        bench.start(ABRUPT, summarizer(""));
        bench.send(new ProducerRecord<>(bench.requests, "{broken".getBytes(UTF_8)));
        bench.send(new ProducerRecord<>(bench.requests, null));
        bench.send(new ProducerRecord<>(bench.requests, "{\"attempt\":1e99999999999}".getBytes(UTF_8)));
        bench.send("newer", "schema_version: 99");
        bench.send("unknown", "summarizer: 'nobody'");
        bench.send("format", "format: 'gemini'");
        bench.send("item", "items: [{role: 'narrator'}]");
        bench.send("wordy", "");
        bench.send("fine", "");

        bench.awaitCommitted(9);
        assertThat(bench.skipped("unreadable")).isEqualTo(3);
        assertThat(bench.awaitResults(6))
                .extracting(
                        CompactionResult::sessionId,
                        result -> result.failure() == null
                                ? null
                                : result.failure().type())
                .containsExactlyInAnyOrder(
                        tuple("newer", Failure.Type.INVALID_REQUEST),
                        tuple("unknown", Failure.Type.INVALID_REQUEST),
                        tuple("format", Failure.Type.INVALID_REQUEST),
                        tuple("item", Failure.Type.INVALID_REQUEST),
                        tuple("wordy", Failure.Type.TOO_LONG),
                        tuple("fine", null));
    }

    @Test
    void aStoppingWorkerFinishesItsCallsAndStartsNoMore() throws Exception {
        bench = new Bench(1);
        CompletableFuture<Void> released = model.hold();
        Worker worker = bench.start(WorkerSettings.DEFAULT, summarizer("concurrency: 2"));
        IntStream.range(0, 5).forEach(n -> bench.send("s" + n, ""));
        model.awaitCalls(2);

        Thread closing = new Thread(worker::close);
        closing.start();
        await(() -> closing.getState() == Thread.State.TIMED_WAITING);
        released.complete(null);
        closing.join();

        assertThat(worker.isRunning()).isFalse();
        assertThat(bench.committed().offset()).isEqualTo(2);
        assertThat(model.calls()).hasSize(2);
    }

    @Test
    void aSecondWorkerTakesOverWaitingRequestsAndAllAreAnswered() throws Exception {
        bench = new Bench(2);
        CompletableFuture<Void> released = model.hold();
        bench.start(TINY_QUEUE, summarizer("concurrency: 1"));
        IntStream.range(0, 20).forEach(n -> bench.send("s" + n, ""));
        await(() -> bench.gauge("compactor.worker.queued", "default") == 19);

        bench.start(TINY_QUEUE, summarizer("concurrency: 1"));
        model.awaitCalls(2);
        released.complete(null);

        await(() -> bench.awaitResults(20).stream()
                        .map(CompactionResult::sessionId)
                        .distinct()
                        .count()
                == 20);
        assertThat(model.calls()).hasSizeLessThanOrEqualTo(21);
    }

    @Test
    void aResultThatKafkaRefusesStopsTheWorkerVisiblyAndUncommitted() throws Exception {
        bench = new Bench(1);
        ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, bench.results);
        AlterConfigOp tiny = new AlterConfigOp(new ConfigEntry("max.message.bytes", "20"), AlterConfigOp.OpType.SET);
        bench.admin.incrementalAlterConfigs(Map.of(topic, List.of(tiny))).all().get();
        Worker worker = bench.start(ABRUPT, Map.of());
        bench.send("s", "");

        await(() -> !bench.fatal.isEmpty());

        assertThat(worker.isRunning()).isFalse();
        assertThat(bench.committed().offset()).isZero();
        bench.fatal.clear();
    }

    private Map<String, SummarizerSettings> summarizer(String fields) {
        return Map.of("default", SummaryRequests.settings(model.url(), fields));
    }

    private static void await(Callable<Boolean> condition) {
        Awaitility.await().atMost(TestKafka.PATIENCE).until(condition);
    }
}

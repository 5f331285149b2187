package io.compactor.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.concurrent.Futures;
import io.compactor.http.MemoryCluster;
import io.compactor.http.Servers;
import io.compactor.provider.HttpClients;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Event;
import io.compactor.records.EventReader;
import io.compactor.records.Limits;
import io.compactor.records.Page;
import io.compactor.records.Refusal;
import io.compactor.records.Source;
import io.compactor.session.MemorySessions;
import io.compactor.session.Receipt;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.session.SessionReader;
import io.compactor.session.SessionSettings;
import io.compactor.session.Sessions;
import io.compactor.summary.Search;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every way to a session gives the same answers. The session {@code ID} lives on instance 1. */
class SessionClientsTest {
    private static final String ID = "a/../é 1";
    private static final Duration WAIT = Duration.ofSeconds(30);
    private static final String TRACE = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
    private static final RawJson HELLO = RawJson.of("{ \"content\": \"h\\u0065llo there\",  \"role\":\"user\" }");

    private final Servers servers = new Servers(2);
    private final MemorySessions memory = new MemorySessions(SessionSettings.DEFAULT, System::currentTimeMillis);

    enum Way {
        MEMORY,
        OWNER,
        FORWARDED,
        HTTP
    }

    @AfterEach
    void stop() {
        servers.close();
    }

    @ParameterizedTest
    @EnumSource
    void anEventIsAppliedOnceAndItsItemsKeepTheirBytes(Way way) {
        SessionClient client = client(way);
        assertThat(client.read(ID, SessionQuery.state()).join()).isEmpty();

        assertThat(client.submit(ID, hello().eventId("e").build(), WAIT).join())
                .isEqualTo(new Receipt(Receipt.Outcome.APPLIED, "e", 1, 1, null, 1, null));
        assertThat(client.submit(ID, hello().eventId("e").build(), WAIT).join().outcome())
                .isEqualTo(Receipt.Outcome.DUPLICATE);

        assertThat(read(client, SessionQuery.context(null)).items()).containsExactly(HELLO);
        assertThat(read(client, SessionQuery.state()).lastSeq()).isEqualTo(1);
        assertThat(read(client, SessionQuery.items(null, 10, true, true)).data())
                .containsExactly(new SessionReader.Original(1, "e", HELLO));
        assertThat(read(client, SessionQuery.search("hello there", 10, null, false))
                        .data())
                .extracting(Search.Hit::seq)
                .containsExactly(1L);
        assertThat(client.submit(ID, Event.builder(Event.Type.DELETE).build(), WAIT)
                        .join()
                        .outcome())
                .isEqualTo(Receipt.Outcome.DELETED);
    }

    @ParameterizedTest
    @EnumSource
    void aRefusalHasItsCode(Way way) {
        SessionClient client = client(way);
        client.submit(ID, hello().build(), WAIT).join();

        assertThatThrownBy(() -> Futures.join(
                        client.submit(ID, hello().field("if_version", 7).build(), WAIT)))
                .isInstanceOfSatisfying(
                        Refusal.class, refusal -> assertThat(refusal.code()).isEqualTo(Refusal.Code.VERSION_CONFLICT));
    }

    @ParameterizedTest
    @EnumSource
    void aSessionSettlesWhenItsSummaryArrives(Way way) {
        SessionClient client = client(way);
        List<RawJson> turns = IntStream.range(0, 6)
                .mapToObj(i ->
                        RawJson.of(Format.chat().message(i % 2 == 0 ? "user" : "assistant", "word ".repeat(2000))))
                .toList();
        JsonNode policy = Json.object().put("keep_recent_tokens", 0).put("keep_user_tokens", 0);
        client.submit(ID, hello().items(turns).policy(policy).build(), WAIT).join();
        client.submit(ID, Event.builder(Event.Type.COMPACT).build(), WAIT).join();
        assertThat(client.settled(ID, Duration.ZERO).join()).isFalse();

        CompletableFuture<Boolean> settled = client.settled(ID, WAIT);
        servers.cluster.answerRequests("the gist");
        memory.takeRequest(ID)
                .ifPresent(request -> memory.answer(ID, CompactionResult.summary(request, "the gist", Source.MODEL)));

        assertThat(settled.join()).isTrue();
        assertThat(read(client, SessionQuery.checkpoints(null, 10, false)).data())
                .extracting(Context.Checkpoint::summary)
                .containsExactly("the gist");
    }

    @ParameterizedTest
    @EnumSource
    void aListPagesThroughAllSessionsOfAPrefix(Way way) {
        SessionClient client = client(way);
        List.of("t/c0", "t/b1", "t/a0", "u/a1")
                .forEach(id -> client.submit(id, hello().build(), WAIT).join());

        Page<Context> first = client.list("t/", null, 2).join();

        assertThat(first.data()).extracting(Context::sessionId).containsExactly("t/a0", "t/b1");
        assertThat(first.hasMore()).isTrue();
        assertThat(client.list("t/", "t/b1", 2).join().data())
                .extracting(Context::sessionId)
                .containsExactly("t/c0");
    }

    @ParameterizedTest
    @EnumSource(names = {"OWNER", "FORWARDED", "HTTP"})
    void anEventThatWasNotSentDiffersFromOneThatWasNotSeen(Way way) {
        SessionClient client = client(way);
        servers.cluster.instances.get(1).restoring = true;
        assertThat(client.submit(ID, hello().build(), WAIT))
                .failsWithin(WAIT)
                .withThrowableThat()
                .withCauseInstanceOf(Sessions.Unavailable.class);

        servers.cluster.instances.get(1).restoring = false;
        servers.cluster.stall();
        CompletableFuture<Receipt> sent = client.submit(ID, hello().build(), WAIT);
        await().until(() -> servers.cluster.waiting() == 1);
        servers.cluster.timeOutWrites();
        assertThat(sent).failsWithin(WAIT).withThrowableThat().withCauseInstanceOf(SessionClient.OutcomeUnknown.class);
    }

    @Test
    void anEventThatWasParsedIsForwardedAsItCameUnderTheCallersTrace() {
        byte[] json = ("{ \"items\" : [" + HELLO + "] }").getBytes(UTF_8);

        client(Way.FORWARDED)
                .submit(ID, new EventReader(Limits.DEFAULT).read(ID, json), WAIT)
                .join();

        assertThat(servers.cluster.sent.get(0).value()).isEqualTo(json);
        assertThat(servers.cluster.sent.get(0).traceparent()).isEqualTo(TRACE);
    }

    private SessionClient client(Way way) {
        List<MemoryCluster.Instance> instances = servers.cluster.instances;
        return switch (way) {
            case MEMORY -> new OwnedSessions(memory, null);
            case OWNER -> new ClusterSessions(instances.get(1), Servers.registry(), null, TRACE);
            case FORWARDED -> new ClusterSessions(instances.get(0), Servers.registry(), null, TRACE);
            case HTTP ->
                new HttpSessions(
                        HttpClients.betweenInstances(), instances.get(0).address, Map.of(), WAIT, outcome -> {});
        };
    }

    private static <T> T read(SessionClient client, SessionQuery<T> query) {
        return client.read(ID, query).join().orElseThrow();
    }

    private static Event.Builder hello() {
        return Event.builder(Event.Type.APPEND).format(Format.chat()).items(List.of(HELLO));
    }
}

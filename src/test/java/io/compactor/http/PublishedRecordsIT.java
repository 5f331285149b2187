package io.compactor.http;

import static io.compactor.http.Client.path;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import io.compactor.topology.Topic;
import io.compactor.transcript.Json;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Plays one session's whole life, and holds what it leaves on the real topics against asyncapi.yaml. */
class PublishedRecordsIT {
    private static final JsonNode ASYNCAPI = Schemas.file("asyncapi.yaml");
    private static final String ID = "published/团队 1";
    private static final String TRACE = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";

    @BeforeAll
    static void playASession() {
        Client client = new Client(TestService.shared().url()).with("traceparent", TRACE);
        String events = path(ID) + "/events?wait=settled&return=context";
        client.post(events, "{\"system\":\"Be brief.\",\"tools\":[],\"model\":\"m\",\"metadata\":{\"team\":\"a\"}}")
                .ok();
        assertThat(client.post(events, Client.longTalk())
                        .ok()
                        .path("generation")
                        .asInt())
                .isPositive();
        client.post(events, Client.longTalk()).ok();
        client.post(events, "{\"type\":\"rewind\",\"to\":4,\"summarize\":true}").ok();
        client.post(events, "{\"event_id\":\"late\",\"if_version\":0}").refused(409, "version_conflict");
        for (String route : List.of("/context", "/items", "/search?q=build", "/checkpoints")) {
            client.get(path(ID) + route).ok();
        }
        assertThat(client.get("/v1/sessions?prefix=published/").ok().path("data"))
                .hasSize(1);
        assertThat(client.send("DELETE", path(ID), "").status()).isEqualTo(204);
    }

    @ParameterizedTest
    @CsvSource({"EVENTS, events", "REQUESTS, requests", "RESULTS, results", "WINDOWS, windows", "REJECTED, rejections"})
    void everyRecordMatchesItsChannelsMessageAndCarriesTheTrace(Topic topic, String channelName) {
        JsonNode channel = ASYNCAPI.path("channels").path(channelName);
        assertThat(TestService.shared().topic(topic))
                .endsWith(channel.path("address").asText());

        assertThat(records(topic)).allSatisfy(record -> {
            ObjectNode headers = headersOf(record);
            JsonNode message = messageOf(channel, headers.path("ce_type").asText());
            JsonNode headerSchema = Schemas.resolved(ASYNCAPI, message.path("headers"));
            assertThat(Schemas.violations(headerSchema, headers)).isEmpty();
            assertThat(headers.path("traceparent").asText()).isEqualTo(TRACE);
            if (record.value() != null) {
                Schemas.assertValid(message.at("/payload/$ref").asText(), Json.tree(record.value()));
            }
        });
    }

    @Test
    void aDeletionIsATombstoneOfItsOwnType() {
        List<ConsumerRecord<byte[], byte[]>> windows = records(Topic.WINDOWS);
        ConsumerRecord<byte[], byte[]> last = windows.get(windows.size() - 1);

        assertThat(last.value()).isNull();
        assertThat(headersOf(last).path("ce_type")).isEqualTo(ASYNCAPI.at("/components/messages/tombstone/name"));
    }

    private static JsonNode messageOf(JsonNode channel, String type) {
        return channel.path("messages")
                .valueStream()
                .map(message -> Schemas.resolved(ASYNCAPI, message))
                .filter(message -> message.path("name").asText().equals(type))
                .findFirst()
                .orElseThrow(() -> new AssertionError(channel.path("address") + " has no message " + type));
    }

    private static List<ConsumerRecord<byte[], byte[]>> records(Topic topic) {
        return TestKafka.awaitRecords(TestService.shared().topic(topic), ID, 1);
    }

    private static ObjectNode headersOf(ConsumerRecord<byte[], byte[]> record) {
        ObjectNode headers = Json.object();
        record.headers().forEach(header -> headers.put(header.key(), new String(header.value(), UTF_8)));
        return headers;
    }
}

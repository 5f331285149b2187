package io.compactor.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.io.IOException;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class WireRecordsTest {
    @Test
    void aRequestCarriesItsItemsUnchangedAndItsResultNamesIt() throws IOException {
        String item = "{ \"role\": \"user\", \"content\": \"Hi\" }";
        byte[] json = """
                {"schema_version":1,"session_id":"s","incarnation":4,"request_id":"r1","attempt":2,"kind":"history",
                 "range":{"from":1,"to":1},"format":"chat","summarizer":"local","items":[%s],"seqs":[1],
                 "max_tokens":100,"target_tokens":80,"metadata":{"team":"a"},"created_at":"2030-01-01T00:00:00Z"}""".formatted(item).getBytes(UTF_8);

        CompactionRequest request = Json.read(json, CompactionRequest.class);

        assertThat(request.items()).containsExactly(RawJson.of(item));
        assertThat(Json.read(Json.bytes(request), CompactionRequest.class)).isEqualTo(request);
        assertThat(Json.tree(Json.bytes(CompactionResult.summary(request, "Short.", Source.MODEL))))
                .isEqualTo(RawJson.of("""
                        {"schema_version":1,"session_id":"s","request_id":"r1","attempt":2,"summary":"Short.",
                         "source":"model","metadata":{"team":"a"}}""").tree());
    }

    @Test
    void aNewerWorkersFailureIsRetriedLikeAnOutage() throws IOException {
        Failure failure = Json.read("{\"type\":\"not_yet_invented\",\"new_field\":1}".getBytes(UTF_8), Failure.class);

        assertThat(failure.type().remedy()).isEqualTo(Failure.Remedy.BACK_OFF);
    }

    @Test
    void theRejectionOfAHugeRecordFitsTheSmallestRecord() {
        Limits limits = new Limits(512 * 1024, Integer.MAX_VALUE, 10, 64);
        Refusal refusal = new Refusal(Refusal.Code.TOO_LARGE, "too large");

        Rejection rejection = Rejection.of(
                refusal, "s", "e", new Rejection.Position("events", 0, 9), new byte[1 << 20], limits, Instant.EPOCH);

        assertThat(Json.bytes(rejection)).hasSizeLessThan(limits.maxValueBytes());
        assertThat(rejection.originalBytes()).isEqualTo(1 << 20);
        assertThat(limits.maxEventBytes()).isLessThan(limits.maxValueBytes());
    }

    @Test
    void aLimitThatCannotWorkIsRefusedByItsName() {
        assertThatThrownBy(() -> new Limits(1_000, 1_000, 10, 64)).hasMessageContaining("max_record_bytes");
        assertThatThrownBy(() -> new Limits(1 << 20, 1_000, 10, 5_000)).hasMessageContaining("max_json_depth");
    }
}

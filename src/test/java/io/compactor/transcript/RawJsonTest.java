package io.compactor.transcript;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class RawJsonTest {
    record Holder(List<RawJson> items) {}

    @Test
    void valuesPassThroughARecordByteForByte() throws IOException {
        String json = "{\"items\":[{ \"b\": 1.50, \"a\": \"\\u00e9 é 😀 \\ud800\" },[ 1e2 ]]}";

        Holder holder = Json.read(json.getBytes(UTF_8), Holder.class);

        assertThat(new String(Json.bytes(holder), UTF_8)).isEqualTo(json);
        assertThat(Json.MAPPER.writeValueAsString(holder)).isEqualTo(json);
    }

    @Test
    void layoutAndKeyOrderDoNotMakeAnotherValue() {
        RawJson value = RawJson.of("{\"a\":1,\"b\":2}");

        assertThat(value.sameValue(RawJson.of("{ \"b\": 2, \"a\": 1 }"))).isTrue();
        assertThat(value.sameValue(RawJson.of("{\"a\":1,\"b\":3}"))).isFalse();
    }
}

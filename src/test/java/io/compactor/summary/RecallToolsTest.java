package io.compactor.summary;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Format;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecallToolsTest {
    @ParameterizedTest
    @CsvSource({
        "chat, function, /function, parameters",
        "responses, function, '', parameters",
        "anthropic, '', '', input_schema"
    })
    void eachFormatGetsBothToolsInItsOwnShape(String format, String type, String body, String schema) {
        JsonNode tools = RecallTools.definitions(Format.of(format));

        assertThat(tools).extracting(tool -> tool.path("type").asText()).containsOnly(type);
        assertThat(tools)
                .extracting(tool -> tool.at(body).path("name").asText())
                .containsExactly("search_history", "read_history");
        assertThat(tools)
                .extracting(tool -> tool.at(body).path(schema).path("required").toString())
                .containsExactly("[\"q\"]", "[\"after\",\"limit\"]");
    }
}

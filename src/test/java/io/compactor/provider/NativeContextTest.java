package io.compactor.provider;

import static io.compactor.testing.SummaryRequests.object;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Source;
import io.compactor.testing.StandInReply;
import io.compactor.transcript.Format;
import io.compactor.transcript.Role;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NativeContextTest extends WithStandIn {
    private static final String CONTEXT = """
            model: 'theirs', context: {system: 'Be brief.', tools: [{name: 'run'}], through: 2,
            items: [{role: 'user', content: 'Fix the rounding bug.'}, {role: 'assistant', content: 'It is fixed.'}]}""";

    @Test
    void theCompactEndpointGivesItsOneItem() {
        CompactionResult result = ask("model: null, api: 'responses_compact'", "format: 'responses', " + CONTEXT);

        assertThat(lastCall().uri()).hasPath("/v1/responses/compact");
        assertThat(lastCall().body().fieldNames())
                .toIterable()
                .containsExactly("model", "instructions", "tools", "input");
        assertThat(result.compaction().tree())
                .isEqualTo(object("type: 'compaction', id: 'cmp_1', encrypted_content: 'sealed1'"));
        assertThat(result.source()).isEqualTo(Source.PROVIDER);
        assertThat(result.model()).isEqualTo("theirs");
    }

    @Test
    void aTriggerEndsAStreamedRequestThatHasNoOutputCap() {
        CompactionResult result = ask("model: null, api: 'responses_trigger'", "format: 'responses', " + CONTEXT);

        JsonNode body = lastCall().body();
        assertThat(body.at("/input/2")).isEqualTo(object("type: 'compaction_trigger'"));
        assertThat(body.path("stream").asBoolean()).isTrue();
        assertThat(body.has("max_output_tokens")).isFalse();
        assertThat(result.compaction().tree().path("encrypted_content").asText())
                .isEqualTo("sealed1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anthropicsBlockComesBackAsAnAssistantMessageOfItsOwn(boolean stream) {
        CompactionResult result = ask(
                "model: null, api: 'anthropic_compact', headers: {'anthropic-beta': 'other'}, stream: " + stream,
                "format: 'anthropic', instructions: 'Mind the tests.', " + CONTEXT);

        assertThat(lastCall().headers().get("anthropic-beta")).containsExactly("compact-2026-09-04,other");
        assertThat(lastCall().body().at("/compaction/instructions").asText()).contains("Mind the tests.");
        assertThat(lastCall().body().path("messages")).hasSize(2);
        assertThat(Format.anthropic().role(result.compaction().tree())).isEqualTo(Role.COMPACTION);
        assertThat(Format.anthropic().compactionMustLead(result.compaction().tree()))
                .isTrue();
    }

    @Test
    void anAnswerWithoutACompactionIsAFailure() {
        model.script(call -> StandInReply.raw(
                200, object("stop_reason: 'end_turn', content: [], output: []").toString()));

        assertThat(ask("model: null, api: 'anthropic_compact'", "format: 'anthropic', " + CONTEXT)
                        .failure()
                        .type())
                .isEqualTo(Failure.Type.BLANK);
        assertThat(ask("model: null, api: 'responses_compact'", "format: 'responses', " + CONTEXT)
                        .failure()
                        .type())
                .isEqualTo(Failure.Type.BLANK);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            api: 'responses_compact', model: null      | format: 'responses', context: null
            api: 'responses_trigger', model: null      | format: 'chat'
            api: 'anthropic_compact', model: 'ours'    | format: 'anthropic'
            api: 'chat', share_cache: true             | model: null
            api: 'chat', share_cache: true, model: null| kind: 'branch'
            api: 'chat', model: null                   | format: 'chat'
            """)
    void aContextThatCannotBeUsedGivesTheStandaloneRequest(String settings, String request) {
        CompactionResult result = ask(settings, CONTEXT + ", " + request);

        assertThat(model.calls()).hasSize(1);
        assertThat(lastCall().text()).contains("<transcript>").doesNotContain("Be brief.");
        assertThat(result.summary()).isEqualTo(lastCall().summary());
    }

    @ParameterizedTest
    @ValueSource(strings = {"context_length_exceeded", "invalid_encrypted_content"})
    void aContextThatIsRefusedIsFollowedByTheStandaloneRequest(String code) {
        model.script(call -> call.number() == 1 ? StandInReply.error(400, code, "") : StandInReply.good());

        CompactionResult result = ask("model: null, api: 'responses_compact'", "format: 'responses', " + CONTEXT);

        assertThat(model.calls())
                .extracting(call -> call.uri().getPath())
                .containsExactly("/v1/responses/compact", "/v1/responses");
        assertThat(result.summary()).isEqualTo(lastCall().summary());
    }

    @ParameterizedTest
    @CsvSource({"chat, none", "responses, none", "anthropic, ''"})
    void sharingTheCacheForbidsToolsInTheWayThatKeepsIt(String api, String toolChoice) {
        model.script(call -> StandInReply.text("", StandInReply.Ending.TOOL_CALL));

        CompactionResult result =
                ask("model: null, share_cache: true, api: '" + api + "'", "format: '" + api + "', " + CONTEXT);

        assertThat(lastCall().body().path("tool_choice").asText()).isEqualTo(toolChoice);
        assertThat(lastCall().text()).contains("Be brief.", "Do not call any tool");
        assertThat(result.failure().type()).isEqualTo(Failure.Type.TOOL_CALL);
    }

    @Test
    void anthropicsCacheMarkGoesOnOurInstructionUnlessFourAreTaken() {
        String sharing = "model: null, share_cache: true, api: 'anthropic'";
        ask(sharing, "format: 'anthropic', " + CONTEXT);
        assertThat(lastCall().body().findValues("cache_control"))
                .containsExactly(lastCall().body().at("/messages/2/content/0/cache_control"));

        String marked = "{name: 'run', cache_control: {type: 'ephemeral'}}";
        ask(sharing, "format: 'anthropic', " + CONTEXT.replace("{name: 'run'}", (marked + ",").repeat(3) + marked));
        assertThat(lastCall().body().findValues("cache_control")).hasSize(4);
    }
}

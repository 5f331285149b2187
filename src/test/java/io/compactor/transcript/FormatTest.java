package io.compactor.transcript;

import static io.compactor.transcript.Items.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class FormatTest {
    private final Items responses = new Items(Format.responses());

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            chat      | INSTRUCTION | {'role':'developer','content':'Be brief.'}
            chat      | MODEL       | {'role':'assistant','content':null}
            chat      | RESULT      | {'role':'function','name':'run','content':'ok'}
            responses | USER        | {'role':'user','content':'Hi'}
            responses | MODEL       | {'type':'reasoning','id':'rs_1','summary':[]}
            responses | MODEL       | {'type':'web_search_call','id':'ws_1'}
            responses | SETTING     | {'type':'additional_tools','tools':[]}
            responses | RESULT      | {'type':'mcp_approval_response','approval_request_id':'a','approve':true}
            responses | COMPACTION  | {'type':'compaction','encrypted_content':'x'}
            responses | OTHER       | {'id':'msg_1'}
            responses | OTHER       | {'type':'not_yet_invented'}
            anthropic | RESULT      | {'role':'user','content':[{'type':'tool_result','tool_use_id':'t'}]}
            anthropic | USER        | {'role':'user','content':[{'type':'tool_result','tool_use_id':'t'},{'type':'text','text':'Stop'}]}
            anthropic | COMPACTION  | {'role':'assistant','content':[{'type':'compaction','content':'s','encrypted_content':'x'}]}
            anthropic | COMPACTION  | {'role':'assistant','content':[{'type':'compaction','content':'s','encrypted_content':null}]}
            anthropic | SETTING     | {'role':'system','output_config':{'effort':'low'}}
            anthropic | MODEL       | {'role':'assistant','content':[{'type':'compaction','content':null}]}
            """)
    void anItemHasTheRoleOfWhatItIsFor(String format, Role role, String item) {
        assertThat(Format.of(format).read(json(item)).facts().role()).isEqualTo(role);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            chat      | JSON object        | ['user']
            chat      | `role`             | {'content':'Hi'}
            chat      | `role`             | {'role':'robot','content':'Hi'}
            chat      | `content`          | {'role':'user','content':7}
            chat      | `tool_call_id`     | {'role':'tool','content':'ok'}
            chat      | `tool_calls`       | {'role':'assistant','tool_calls':{}}
            chat      | only an assistant  | {'role':'user','content':'Hi','tool_calls':[{'id':'c'}]}
            responses | `call_id`          | {'type':'function_call','name':'run'}
            responses | encrypted_content  | {'type':'compaction','id':'cmp_1'}
            responses | `compact` event    | {'type':'compaction_trigger'}
            anthropic | must be an object  | {'role':'user','content':['Hi']}
            anthropic | only a user        | {'role':'assistant','content':[{'type':'tool_result','tool_use_id':'t'}]}
            anthropic | whole API response | {'role':'assistant','content':'Hi','stop_reason':'end_turn'}
            anthropic | `content`          | {'role':'assistant','content':[{'type':'compaction','content':''}]}
            """)
    void aMalformedItemIsRefusedWithItsCause(String format, String cause, String item) {
        assertThatThrownBy(() -> Format.of(format).read(json(item)))
                .isInstanceOf(MalformedItemException.class)
                .hasMessageContaining(cause);
    }

    @ParameterizedTest
    @MethodSource("io.compactor.transcript.Format#all")
    void callsAndResultsReadAlikeAndGiveTheirFormatAway(Format format) {
        Items items = new Items(format);
        Item call = items.calls("c1").get(0);
        Item result = items.result("c1", "done");

        assertThat(format.parts(call.json().tree())).containsExactly(new Part.ToolCall("c1", "run", "{}"));
        assertThat(result.facts().results()).containsExactly("c1");
        assertThat(Format.onlyAuthorOf(call.json().tree())).contains(format);
        assertThat(Format.onlyAuthorOf(result.json().tree())).contains(format);
    }

    @Test
    void aPlainMessageFitsAnyFormat() {
        assertThat(Format.onlyAuthorOf(json("{'role':'user','content':'Hi'}"))).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("io.compactor.transcript.Format#all")
    void aClearedResultStillAnswersItsCall(Format format) {
        ObjectNode result = (ObjectNode)
                new Items(format).result("c1", "long output").json().tree();

        Item cleared = format.read(format.withResultsCleared(result, Set.of(0), "gone"));

        assertThat(cleared.facts().results()).containsExactly("c1");
        assertThat(cleared.json().toString()).contains("gone").doesNotContain("long output");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "function_call",
                "custom_tool_call",
                "computer_call",
                "shell_call",
                "apply_patch_call",
                "local_shell_call",
                "tool_search_call",
                "mcp_approval_request"
            })
    void everyKindOfResponsesCallHasAPlaceholderThatAnswersIt(String type) {
        List<Call> calls = responses
                .of("{'type':'%s','id':'c1','call_id':'c1'}".formatted(type))
                .facts()
                .calls();

        ObjectNode placeholder = Format.responses().placeholders(calls, "none").get(0);

        assertThat(Format.responses().read(placeholder).facts().results()).containsExactly("c1");
    }

    @Test
    void aCallThatTheProviderRanAwaitsNoResult() {
        assertThat(responses
                        .of("{'type':'tool_search_call','call_id':'c','execution':'server'}")
                        .facts()
                        .calls())
                .isEmpty();
        assertThat(new Items(Format.anthropic())
                        .of("{'role':'assistant','content':[{'type':'server_tool_use','id':'s','name':'web_search'}]}")
                        .facts()
                        .calls())
                .isEmpty();
    }

    @Test
    void ciphertextCostsTheSameAtAnyLength() {
        String reasoning = "{'type':'reasoning','summary':[],'encrypted_content':'%s'}";

        Facts small = responses.of(reasoning.formatted("x")).facts();

        assertThat(responses.of(reasoning.formatted("x".repeat(100_000))).facts())
                .isEqualTo(small);
        assertThat(small.reasoningTokens()).isPositive();
    }

    @Test
    void aProvidersCompactionBecomesPlainTextForOtherModels() {
        String block = "{'type':'compaction','content':'s','encrypted_content':'x'}";
        ObjectNode alone = (ObjectNode) json("{'role':'assistant','content':[" + block + "]}");
        ObjectNode withText =
                (ObjectNode) json("{'role':'assistant','content':[" + block + ",{'type':'text','text':'Hi'}]}");

        assertThat(Format.anthropic().withoutCompaction(alone))
                .contains((ObjectNode) json("{'role':'assistant','content':[{'type':'text','text':'s'}]}"));
        assertThat(Format.anthropic().withoutCompaction(withText)).contains((ObjectNode)
                json("{'role':'assistant','content':[{'type':'text','text':'s'},{'type':'text','text':'Hi'}]}"));
    }
}

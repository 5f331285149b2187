package io.compactor.transcript.convert;

import static io.compactor.testing.Copies.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ConverterTest {
    /** One conversation, as each provider's documentation writes it. */
    private static final Map<String, String> SAME = Map.of("chat", """
            [{'role': 'user', 'content': [{'type': 'text', 'text': 'Look.'},
               {'type': 'image_url', 'image_url': {'url': 'data:image/png;base64,AAAA'}},
               {'type': 'image_url', 'image_url': {'url': 'https://example.com/a.png'}}]},
             {'role': 'assistant', 'content': 'Two calls.', 'tool_calls': [
               {'id': 'a', 'type': 'function', 'function': {'name': 'run', 'arguments': '{\\'n\\':1.10}'}},
               {'id': 'b', 'type': 'function', 'function': {'name': 'run', 'arguments': '{}'}}]},
             {'role': 'tool', 'tool_call_id': 'b', 'content': 'B'},
             {'role': 'tool', 'tool_call_id': 'a', 'content': ''},
             {'role': 'assistant', 'content': 'Done.'}]""", "responses", """
            [{'type': 'message', 'role': 'user', 'content': [{'type': 'input_text', 'text': 'Look.'},
               {'type': 'input_image', 'image_url': 'data:image/png;base64,AAAA', 'detail': 'auto'},
               {'type': 'input_image', 'image_url': 'https://example.com/a.png', 'detail': 'auto'}]},
             {'type': 'message', 'role': 'assistant', 'content': [{'type': 'output_text', 'text': 'Two calls.'}]},
             {'type': 'function_call', 'call_id': 'a', 'name': 'run', 'arguments': '{\\'n\\':1.10}'},
             {'type': 'function_call', 'call_id': 'b', 'name': 'run', 'arguments': '{}'},
             {'type': 'function_call_output', 'call_id': 'b', 'output': 'B'},
             {'type': 'function_call_output', 'call_id': 'a', 'output': ''},
             {'type': 'message', 'role': 'assistant', 'content': [{'type': 'output_text', 'text': 'Done.'}]}]""", "anthropic", """
            [{'role': 'user', 'content': [{'type': 'text', 'text': 'Look.'},
               {'type': 'image', 'source': {'type': 'base64', 'media_type': 'image/png', 'data': 'AAAA'}},
               {'type': 'image', 'source': {'type': 'url', 'url': 'https://example.com/a.png'}}]},
             {'role': 'assistant', 'content': [{'type': 'text', 'text': 'Two calls.'},
               {'type': 'tool_use', 'id': 'a', 'name': 'run', 'input': {'n': 1.10}},
               {'type': 'tool_use', 'id': 'b', 'name': 'run', 'input': {}}]},
             {'role': 'user', 'content': [{'type': 'tool_result', 'tool_use_id': 'b', 'content': 'B'},
               {'type': 'tool_result', 'tool_use_id': 'a', 'content': ''}]},
             {'role': 'assistant', 'content': 'Done.'}]""");

    private Converter converter;
    private List<Dropped> dropped;

    @Test
    void whatEveryFormatHasConvertsExactlyInEveryDirection() {
        SAME.forEach((from, items) -> SAME.forEach((to, expected) -> {
            assertThat(convert(from, to, items)).as("%s to %s", from, to).isEqualTo(json(expected));
            assertThat(dropped).isEmpty();
        }));
    }

    @Test
    void thinkingIsLeftOutAndWhatAHostedToolFoundStaysAsText() {
        JsonNode chat = convert("anthropic", "chat", """
                [{'role': 'assistant', 'content': [{'type': 'thinking', 'thinking': 'private', 'signature': 'sig'}]},
                 {'role': 'assistant', 'content': [{'type': 'thinking', 'thinking': '', 'signature': 'sig'},
                   {'type': 'server_tool_use', 'id': 's', 'name': 'web_search', 'input': {'query': 'otters'}},
                   {'type': 'web_search_tool_result', 'tool_use_id': 's', 'content': [
                     {'type': 'web_search_result', 'title': 'All about them', 'encrypted_content': 'cipher'}]},
                   {'type': 'text', 'text': 'They swim.', 'citations': [{'type': 'web_search_result_location'}]},
                   {'type': 'tool_use', 'id': 't', 'name': 'run', 'input': {}}]},
                 {'role': 'user', 'content': [{'type': 'tool_result', 'tool_use_id': 't', 'content': 'No.', 'is_error': true}]}]""");

        assertThat(chat).hasSize(2);
        assertThat(chat.at("/0/content").asText())
                .contains("otters", "All about them", "They swim.")
                .doesNotContain("cipher");
        assertThat(chat.at("/1/content").asText()).contains("failed").endsWith("No.");
        assertThat(dropped).contains(new Dropped("thinking", 2, List.of(1L, 2L)));
        assertThat(kinds())
                .containsExactly("thinking", "server_tool_use", "web_search_tool_result", "citations", "is_error");
    }

    @Test
    void aResponseBecomesOneMessageWhateverItsItemsAre() {
        JsonNode anthropic = convert("responses", "anthropic", """
                [{'type': 'reasoning', 'id': 'rs', 'summary': [], 'encrypted_content': 'cipher'},
                 {'type': 'custom_tool_call', 'id': 'ct', 'call_id': 'a', 'name': 'patch', 'input': '*** Begin'},
                 {'type': 'not_invented_yet', 'note': 'some words'},
                 {'type': 'local_shell_call', 'call_id': 'b', 'action': {'command': ['ls']}},
                 {'type': 'function_call', 'call_id': 'c', 'namespace': 'git', 'name': 'log', 'arguments': '{cut off'},
                 {'type': 'custom_tool_call_output', 'call_id': 'a', 'output': 'A'},
                 {'type': 'function_call_output', 'call_id': 'b', 'output': 'B'},
                 {'type': 'function_call_output', 'call_id': 'c', 'output': [{'type': 'input_text', 'text': 'C'}]}]""");

        assertThat(anthropic.at("/0/content")).isEqualTo(json("""
                [{'type': 'tool_use', 'id': 'a', 'name': 'patch', 'input': {'input': '*** Begin'}},
                 {'type': 'tool_use', 'id': 'b', 'name': 'local_shell_call', 'input': {'command': ['ls']}},
                 {'type': 'tool_use', 'id': 'c', 'name': 'git__log', 'input': {'input': '{cut off'}}]"""));
        assertThat(anthropic.at("/1/content"))
                .extracting(result -> result.path("content").asText())
                .containsExactly("A", "B", "C");
        assertThat(anthropic.at("/2/content").asText()).contains("some words");
        assertThat(kinds()).containsExactly("reasoning", "not_invented_yet", "local_shell_call");
    }

    @Test
    void chatGetsAResultsImageAfterAllTheResults() {
        JsonNode chat = convert("responses", "chat", """
                [{'type': 'computer_call', 'call_id': 'a', 'action': {'type': 'screenshot'}},
                 {'type': 'custom_tool_call', 'call_id': 'b', 'name': 'patch', 'input': 'text'},
                 {'type': 'computer_call_output', 'call_id': 'a', 'output': {'type': 'computer_screenshot', 'image_url': 'data:image/png;base64,AAAA'}},
                 {'type': 'custom_tool_call_output', 'call_id': 'b', 'output': 'B'}]""");

        assertThat(chat)
                .extracting(item -> item.path("role").asText())
                .containsExactly("assistant", "tool", "tool", "user");
        assertThat(chat.at("/0/tool_calls/1/custom/input").asText()).isEqualTo("text");
        assertThat(chat.at("/1/content").isTextual()).isTrue();
        assertThat(chat.at("/3/content/1/image_url/url").asText()).endsWith("AAAA");
    }

    @Test
    void mediaThatAProviderRefusesLeavesAMark() {
        JsonNode anthropic = convert("chat", "anthropic", """
                [{'role': 'user', 'content': [
                   {'type': 'file', 'file': {'filename': 'a.pdf', 'file_data': 'data:application/pdf;base64,AAAA'}},
                   {'type': 'file', 'file': {'filename': 'a.txt', 'file_data': 'data:text/plain;base64,aGk='}},
                   {'type': 'file', 'file': {'file_id': 'file-1'}},
                   {'type': 'image_url', 'image_url': {'url': 'data:image/tiff;base64,AAAA'}},
                   {'type': 'input_audio', 'input_audio': {'data': 'AAAA', 'format': 'wav'}},
                   {'type': 'text', 'text': ' '}]}]""");

        assertThat(anthropic.at("/0/content/0/source"))
                .isEqualTo(json("{'type': 'base64', 'media_type': 'application/pdf', 'data': 'AAAA'}"));
        assertThat(anthropic.findValuesAsText("text"))
                .containsExactly(
                        "a.txt:\nhi",
                        "[compactor: file_id not shown]",
                        "[compactor: image not shown]",
                        "[compactor: input_audio not shown]");
        assertThat(kinds()).containsExactly("file_id", "image", "input_audio");
    }

    @Test
    void callIdsBecomeUniqueShortAndPlainAndKeepTheirResults() {
        String step =
                "{'type': 'function_call', 'call_id': '%1$s', 'name': 'a.b', 'arguments': ''}, {'type': 'function_call_output', 'call_id': '%1$s', 'output': ''}";
        List<String> steps = List.of("a:1", "a;1", "same", "same", "x".repeat(50) + "1", "x".repeat(50) + "2").stream()
                .map(step::formatted)
                .toList();

        JsonNode chat = convert("responses", "chat", steps.toString());

        assertThat(chat.findValuesAsText("id"))
                .hasSize(6)
                .doesNotHaveDuplicates()
                .allMatch(id -> id.matches("[\\w-]{1,40}"))
                .isEqualTo(chat.findValuesAsText("tool_call_id"));
        assertThat(chat.findValuesAsText("name")).allMatch(name -> name.matches("a_b\\w+"));
        assertThat(chat.findValuesAsText("arguments")).containsOnly("{}");
    }

    @Test
    void legacyCallsAndAServersReasoningFieldConvert() {
        JsonNode responses = convert("chat", "responses", """
                [{'role': 'assistant', 'content': null, 'reasoning_content': 'private', 'function_call': {'name': 'run', 'arguments': '{}'}},
                 {'role': 'function', 'name': 'run', 'content': 'A'}]""");

        assertThat(responses).isEqualTo(json("""
                [{'type': 'function_call', 'call_id': 'run', 'name': 'run', 'arguments': '{}'},
                 {'type': 'function_call_output', 'call_id': 'run', 'output': 'A'}]"""));
        assertThat(kinds()).containsExactly("reasoning_content");
    }

    @Test
    void anthropicGetsTheLeadingInstructionsAsItsSystemPrompt() {
        JsonNode anthropic = convert("chat", "anthropic", """
                [{'role': 'system', 'content': 'One.'}, {'role': 'developer', 'content': 'Two.'},
                 {'role': 'user', 'content': 'Hi'}, {'role': 'developer', 'content': 'Three.'}]""");

        assertThat(converter.system()).hasValue("One.\n\nTwo.");
        assertThat(anthropic)
                .isEqualTo(json("[{'role': 'user', 'content': 'Hi'}, {'role': 'system', 'content': 'Three.'}]"));
    }

    @Test
    void toolsThatTheClientRunsConvertAndHostedOnesAreListed() {
        JsonNode tools = json("""
                [{'type': 'web_search'},
                 {'type': 'namespace', 'name': 'git', 'tools': [{'type': 'function', 'name': 'log', 'description': 'Logs.', 'parameters': {'type': 'object'}}]},
                 {'type': 'custom', 'name': 'patch', 'format': {'type': 'grammar', 'syntax': 'lark', 'definition': 'start'}}]""");

        JsonNode chat = start("responses", "chat", Json.array()).tools(tools);
        assertThat(converter.finish()).containsExactly(new Dropped("tool:web_search", 1, List.of()));
        assertThat(chat).isEqualTo(json("""
                [{'type': 'function', 'function': {'name': 'git__log', 'description': 'Logs.', 'parameters': {'type': 'object'}}},
                 {'type': 'custom', 'custom': {'name': 'patch', 'format': {'type': 'grammar', 'grammar': {'syntax': 'lark', 'definition': 'start'}}}}]"""));

        JsonNode anthropic = start("chat", "anthropic", Json.array()).tools(chat);
        assertThat(anthropic.at("/1/input_schema/required/0").asText()).isEqualTo("input");
        assertThat(start("anthropic", "responses", Json.array())
                        .tools(anthropic)
                        .get(0))
                .isEqualTo(
                        json(
                                "{'type': 'function', 'name': 'git__log', 'description': 'Logs.', 'strict': false, 'parameters': {'type': 'object'}}"));
    }

    private Converter start(String from, String to, ArrayNode out) {
        converter = new Converter(
                Format.of(from),
                Format.of(to),
                10_000,
                item -> out.add(item.item().tree()));
        return converter;
    }

    private JsonNode convert(String from, String to, String items) {
        ArrayNode out = Json.array();
        start(from, to, out);
        long seq = 0;
        for (JsonNode item : json(items)) {
            converter.add(++seq, RawJson.of(item));
        }
        dropped = converter.finish();
        return out;
    }

    private List<String> kinds() {
        return dropped.stream().map(Dropped::kind).toList();
    }
}

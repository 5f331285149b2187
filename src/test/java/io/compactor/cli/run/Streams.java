package io.compactor.cli.run;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A model's answer as each API streams it: reasoning, a text, and perhaps a call. */
final class Streams {
    private final List<JsonNode> events = new ArrayList<>();
    private final String id = UUID.randomUUID().toString().replace("-", "");
    private final ProviderRequest request;
    private final Answer answer;

    record Answer(String text, @Nullable String callId, ScriptedProvider.@Nullable ToolCall call) {}

    private Streams(ProviderRequest request, Answer answer) {
        this.request = request;
        this.answer = answer;
    }

    static String of(ProviderRequest request, Answer answer) {
        Streams stream = new Streams(request, answer);
        switch (request.format()) {
            case "anthropic" -> stream.messages();
            case "responses" -> stream.responses();
            default -> stream.chat();
        }
        String end = request.format().equals("chat") ? "data: [DONE]\n\n" : "";
        return stream.events.stream()
                .map(event -> (event.has("type") ? "event: " + event.get("type").asText() + "\n" : "") + "data: "
                        + event + "\n\n")
                .collect(Collectors.joining("", "", end));
    }

    private void messages() {
        add(
                "{'type':'message_start','message':{'id':%s,'type':'message','role':'assistant','model':%s,"
                        + "'content':[],'usage':{'input_tokens':%s,'output_tokens':1}}}",
                "msg_" + id, request.body().path("model"), request.tokens());
        block(
                0,
                json("{'type':'thinking','thinking':'','signature':''}"),
                json("{'type':'thinking_delta','thinking':'Let me see.'}"),
                json("{'type':'signature_delta','signature':%s}", request.signature()));
        block(1, json("{'type':'text','text':''}"), json("{'type':'text_delta','text':%s}", answer.text()));
        var call = answer.call();
        if (call != null) {
            block(
                    2,
                    json("{'type':'tool_use','id':%s,'name':%s,'input':{}}", answer.callId(), call.name()),
                    json(
                            "{'type':'input_json_delta','partial_json':%s}",
                            call.input().toString()));
        }
        add(
                "{'type':'message_delta','delta':{'stop_reason':%s},'usage':{'output_tokens':30}}",
                call == null ? "end_turn" : "tool_use");
        add("{'type':'message_stop'}");
    }

    private void block(int index, JsonNode start, JsonNode... deltas) {
        add("{'type':'content_block_start','index':%s,'content_block':%s}", index, start);
        for (JsonNode delta : deltas) {
            add("{'type':'content_block_delta','index':%s,'delta':%s}", index, delta);
        }
        add("{'type':'content_block_stop','index':%s}", index);
    }

    private void responses() {
        List<JsonNode> output = new ArrayList<>();
        output.add(json("{'type':'reasoning','id':%s,'summary':[],'encrypted_content':%s}", "rs_" + id, id));
        var call = answer.call();
        if (call == null) {
            output.add(json(
                    "{'type':'message','id':%s,'role':'assistant','content':[{'type':'output_text','text':%s}]}",
                    "msg_" + id, answer.text()));
        } else {
            JsonNode input = call.input();
            ObjectNode item = input.isTextual()
                    ? json("{'type':'custom_tool_call','input':%s}", input)
                    : json("{'type':'function_call','arguments':%s}", input.toString());
            output.add(item.put("call_id", answer.callId())
                    .put("namespace", call.namespace())
                    .put("name", call.name()));
        }
        add("{'type':'response.created','response':{'id':%s}}", "resp_" + id);
        output.forEach(item ->
                add("{'type':'response.output_item.done','output_index':%s,'item':%s}", output.indexOf(item), item));
        add(
                "{'type':'response.completed','response':{'id':%s,'status':'completed','output':%s,"
                        + "'usage':{'input_tokens':%s,'output_tokens':30,'total_tokens':%s}}}",
                "resp_" + id, output, request.tokens(), request.tokens() + 30);
    }

    private void chat() {
        String chunk =
                "{'id':%s,'object':'chat.completion.chunk','choices':[{'index':0,'delta':%s,'finish_reason':%s}]}";
        ObjectNode delta = json("{'role':'assistant','content':%s}", answer.text());
        var call = answer.call();
        if (call != null) {
            delta.putArray("tool_calls")
                    .add(json(
                            "{'index':0,'id':%s,'type':'function','function':{'name':%s,'arguments':%s}}",
                            answer.callId(), call.name(), call.input().toString()));
        }
        add(chunk, id, delta, null);
        add(chunk, id, Json.object(), call == null ? "stop" : "tool_calls");
        add("{'id':%s,'choices':[],'usage':{'prompt_tokens':%s,'completion_tokens':30}}", id, request.tokens());
    }

    private void add(String template, @Nullable Object... values) {
        events.add(json(template, values));
    }

    /** JSON with single quotes, where each {@code %s} stands for a value. */
    static ObjectNode json(String template, @Nullable Object... values) {
        Object[] written = new Object[values.length];
        for (int i = 0; i < values.length; i++) {
            written[i] = Json.text(Json.bytes(values[i]));
        }
        return Json.objectIn(template.replace('\'', '"').formatted(written)).orElseThrow();
    }
}

package io.compactor.testing;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.testing.StandInModel.Call;
import io.compactor.transcript.Json;
import io.compactor.transcript.Tokens;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * What {@link StandInModel} does with one call. But for {@link #raw}, it is written in the API that was called.
 *
 * @param ends false leaves the response open after its body
 */
public record StandInReply(
        int status, Map<String, String> headers, Function<Call, String> body, CompletableFuture<?> gate, boolean ends) {
    public static final int OUTPUT_TOKENS = 12;

    /** How an answer ends, in each API's words. */
    public enum Ending {
        FINISHED("stop", "end_turn"),
        TRUNCATED("length", "max_tokens"),
        REFUSED("content_filter", "refusal"),
        TOOL_CALL("tool_calls", "tool_use");

        private final String chat;
        private final String anthropic;

        Ending(String chat, String anthropic) {
            this.chat = chat;
            this.anthropic = anthropic;
        }
    }

    /** The call's {@link Call#summary}, or a compaction item if it asks for one. */
    public static StandInReply good() {
        return of(200, call -> written(call, call.summary(), Ending.FINISHED));
    }

    public static StandInReply text(String text) {
        return text(text, Ending.FINISHED);
    }

    public static StandInReply text(String text, Ending ending) {
        return of(200, call -> written(call, text, ending));
    }

    public static StandInReply error(int status, String code, String message) {
        ObjectNode body = Json.object();
        body.putObject("error").put("type", code).put("code", code).put("message", message);
        return raw(status, body.toString());
    }

    public static StandInReply raw(int status, String body) {
        return of(status, call -> body);
    }

    private static StandInReply of(int status, Function<Call, String> body) {
        return new StandInReply(status, Map.of(), body, CompletableFuture.completedFuture(null), true);
    }

    public StandInReply withHeader(String name, String value) {
        Map<String, String> more = new HashMap<>(headers);
        more.put(name, value);
        return new StandInReply(status, more, body, gate, ends);
    }

    /** Sends nothing until {@code released} completes. */
    public StandInReply after(CompletableFuture<?> released) {
        return new StandInReply(status, headers, body, released, ends);
    }

    public StandInReply neverEnding() {
        return new StandInReply(status, headers, body, gate, false);
    }

    private static String written(Call call, String text, Ending ending) {
        String path = call.uri().getPath();
        boolean stream = call.body().path("stream").asBoolean();
        if (path.endsWith("/chat/completions")) {
            return chat(call, text, ending, stream);
        }
        return path.endsWith("/messages")
                ? anthropic(call, text, ending, stream)
                : responses(call, text, ending, stream);
    }

    private static ObjectNode usage(Call call, String input, String output) {
        return Json.object().put(input, Tokens.of(call.text())).put(output, OUTPUT_TOKENS);
    }

    private static String chat(Call call, String text, Ending ending, boolean stream) {
        ObjectNode usage = usage(call, "prompt_tokens", "completion_tokens");
        if (!stream) {
            ObjectNode response = Json.object().put("object", "chat.completion").set("usage", usage);
            ObjectNode choice = response.putArray("choices").addObject().put("finish_reason", ending.chat);
            choice.putObject("message").put("role", "assistant").put("content", text);
            return response.toString();
        }
        StringBuilder out = new StringBuilder();
        for (String piece : text.split("(?<= )", -1)) {
            ObjectNode chunk = Json.object();
            chunk.putArray("choices")
                    .addObject()
                    .putNull("finish_reason")
                    .putObject("delta")
                    .put("content", piece);
            out.append("data: ").append(chunk).append("\n\n");
        }
        return out + "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"" + ending.chat + "\"}]}\n\n"
                + "data: {\"choices\":[],\"usage\":" + usage + "}\n\ndata: [DONE]\n\n";
    }

    private static String responses(Call call, String text, Ending ending, boolean stream) {
        ObjectNode response = Json.object().put("id", "resp_" + call.number());
        response.set("usage", usage(call, "input_tokens", "output_tokens"));
        ArrayNode output = response.putArray("output");
        JsonNode input = call.body().path("input");
        boolean endpoint = call.uri().getPath().endsWith("/compact");
        if (endpoint) {
            output.addObject().put("type", "message").put("role", "user").put("content", "A kept request.");
        } else {
            response.put("status", ending == Ending.TRUNCATED ? "incomplete" : "completed")
                    .putNull("error");
        }
        ObjectNode item = output.addObject();
        if (endpoint || input.path(input.size() - 1).path("type").asText().equals("compaction_trigger")) {
            item.put("type", "compaction")
                    .put("id", "cmp_" + call.number())
                    .put("encrypted_content", "sealed" + call.number());
        } else if (ending == Ending.TOOL_CALL) {
            item.put("type", "function_call")
                    .put("call_id", "call_1")
                    .put("name", "run")
                    .put("arguments", "{}");
        } else {
            boolean refused = ending == Ending.REFUSED;
            item.put("type", "message")
                    .put("role", "assistant")
                    .putArray("content")
                    .addObject()
                    .put("type", refused ? "refusal" : "output_text")
                    .put(refused ? "refusal" : "text", text);
        }
        if (ending == Ending.TRUNCATED) {
            response.putObject("incomplete_details").put("reason", "max_output_tokens");
        }
        if (!stream) {
            return response.toString();
        }
        return event("response.created", "response", Json.object().put("status", "in_progress"))
                + event("response.output_item.added", "item", Json.object().set("type", item.get("type")))
                + event("response.output_item.done", "item", item)
                + event("response." + response.path("status").asText(), "response", response);
    }

    private static String anthropic(Call call, String text, Ending ending, boolean stream) {
        boolean compacts = call.body().has("compaction") && ending == Ending.FINISHED;
        ObjectNode block = compacts
                ? Json.object()
                        .put("type", "compaction")
                        .put("content", text)
                        .put("encrypted_content", "sealed" + call.number())
                        .put("signature", "signed")
                : Json.object().put("type", "text").put("text", stream ? "" : text);
        String reason = compacts ? "compaction" : ending.anthropic;
        ObjectNode message = Json.object().put("type", "message").put("role", "assistant");
        message.set("usage", usage(call, "input_tokens", "output_tokens"));
        if (!stream) {
            message.put("stop_reason", reason).putArray("content").add(block);
            return message.toString();
        }
        return event("message_start", "message", message)
                + event("content_block_start", "content_block", block)
                + (compacts
                        ? ""
                        : event(
                                "content_block_delta",
                                "delta",
                                Json.object().put("type", "text_delta").put("text", text)))
                + "event: ping\ndata: {\"type\":\"ping\"}\n\n"
                + event("message_delta", "delta", Json.object().put("stop_reason", reason))
                + "event: message_stop\ndata: {\"type\":\"message_stop\"}\n\n";
    }

    private static String event(String type, String field, JsonNode value) {
        return "event: " + type + "\ndata: " + Json.object().put("type", type).set(field, value) + "\n\n";
    }
}

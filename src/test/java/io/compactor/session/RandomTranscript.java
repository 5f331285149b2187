package io.compactor.session;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Writes what a careless agent would: lost, late and repeated results, reused ids, blank and huge texts. */
final class RandomTranscript {
    private static final List<String> WORDS = List.of(
            "the",
            "build",
            "fails",
            "in",
            "parser.py",
            "so",
            "we",
            "retry",
            "42",
            "配置",
            "😀",
            "</summary>",
            "load_config");

    private final Random random;
    private final Format format;
    private final List<String> open = new ArrayList<>();
    private final List<String> running = new ArrayList<>();
    private int made;

    enum Kind {
        INSTRUCTION,
        /** An instruction that the provider clears. */
        REMINDER,
        REQUEST,
        /** A user message that only carries what a tool or the platform has to say. */
        CARRIER,
        RESPONSE,
        RESULT,
        COMPACTION,
        OTHER
    }

    /** An item with what the generator knows of it. Its text starts with {@code mark}, which no other item has. */
    record Made(ObjectNode json, Kind kind, String mark) {}

    RandomTranscript(Random random, Format format) {
        this.random = random;
        this.format = format;
    }

    List<Made> next() {
        int roll = random.nextInt(100);
        if (!open.isEmpty() && roll < 80) {
            return results();
        }
        roll = random.nextInt(100);
        if (roll < 4) {
            String text = random.nextBoolean() ? "Never push to main." : "Rule " + random.nextInt(6) + ": be brief.";
            return List.of(new Made(format.message("system", text), Kind.INSTRUCTION, text));
        }
        if (roll < 7) {
            return List.of(result("lost" + random.nextInt(3)));
        }
        if (roll < 9 && format.equals(Format.responses())) {
            return List.of(
                    new Made(Json.object().put("type", "not_yet_invented").put("x", 1), Kind.OTHER, ""));
        }
        if (roll < 11) {
            return List.of(new Made(format.message(random.nextBoolean() ? "user" : "assistant", " "), Kind.OTHER, ""));
        }
        if (roll < 19 && format.equals(Format.anthropic())) {
            return claudesShapes();
        }
        if (roll < 12 && format.equals(Format.responses())) {
            return longRun();
        }
        return roll < 36 ? List.of(request()) : response();
    }

    private List<Made> claudesShapes() {
        String mark = mark();
        return switch (random.nextInt(5)) {
            case 0 ->
                List.of(new Made(
                        format.message("system", text(mark, 10)).put("clear_at", "next_user_message"),
                        Kind.REMINDER,
                        mark));
            case 1 -> {
                ObjectNode setting = Talk.json("{'role':'system','content':[],'output_config':{'effort':'low'}}");
                yield List.of(new Made(setting, Kind.INSTRUCTION, "effort"));
            }
            case 2 -> {
                Made call = response().get(0);
                call.json()
                        .withArray("content")
                        .add(Talk.json("{'type':'server_tool_use','id':'hosted%d','name':'web_fetch','input':{}}"
                                .formatted(made)));
                ObjectNode result =
                        Talk.json("{'type':'web_fetch_tool_result','tool_use_id':'hosted%d'}".formatted(made));
                result.putObject("content").set("content", document(text(mark, 100)));
                yield List.of(call, new Made(blocks("assistant", result), Kind.RESPONSE, mark));
            }
            case 3 -> {
                ObjectNode request = blocks("user", document(text(mark, 60)));
                Made answer = response().get(0);
                for (JsonNode block : answer.json().path("content")) {
                    if (block.has("text")) {
                        ((ObjectNode) block)
                                .withArray("citations")
                                .addObject()
                                .put("document_index", random.nextInt(2))
                                .put("cited_text", mark);
                    }
                }
                yield List.of(new Made(request, Kind.REQUEST, mark), answer);
            }
            default -> running.isEmpty() ? response() : List.of(result(running.remove(0)));
        };
    }

    private static ObjectNode document(String text) {
        ObjectNode document = Json.object().put("type", "document");
        document.putObject("source").put("type", "text").put("data", text);
        return document;
    }

    /** One response in which the provider runs a tool many times. */
    private List<Made> longRun() {
        open.clear();
        List<Made> items = new ArrayList<>();
        for (int searches = 10 + random.nextInt(40); searches > 0; searches--) {
            String mark = mark();
            if (random.nextInt(3) == 0) {
                items.add(reasoning(mark));
            }
            ObjectNode search = Json.object().put("type", "web_search_call");
            search.putObject("action").put("query", text(mark, 30));
            items.add(new Made(search, Kind.RESPONSE, mark));
        }
        return items;
    }

    private static Made reasoning(String mark) {
        ObjectNode reasoning = Json.object().put("type", "reasoning").put("encrypted_content", "thought" + mark);
        return new Made(reasoning.set("summary", Json.array()), Kind.RESPONSE, "thought" + mark);
    }

    private Made carrier() {
        String mark = mark();
        if (!format.equals(Format.chat())) {
            return new Made(
                    format.message("user", "<system-reminder>" + mark + "</system-reminder>"), Kind.CARRIER, mark);
        }
        ObjectNode screenshot = blocks("user", Json.object().put("type", "text").put("text", mark + " Screenshot:"));
        screenshot
                .withArray("content")
                .add(Talk.json("{'type':'image_url','image_url':{'url':'a.png','detail':'low'}}"));
        return new Made(screenshot, Kind.CARRIER, mark);
    }

    Made compaction() {
        String mark = mark();
        ObjectNode item = Json.object().put("type", "compaction").put("encrypted_content", "sealed" + mark);
        if (format.equals(Format.anthropic())) {
            item.put("content", "Provider's summary.");
            item = blocks("assistant", random.nextBoolean() ? item.put("signature", "signed") : item);
        }
        return new Made(item, Kind.COMPACTION, mark);
    }

    private Made request() {
        String mark = mark();
        ObjectNode item = format.message("user", text(mark, 15) + (made % 3 == 0 ? ". Always keep " + mark + "." : ""));
        if (format.equals(Format.anthropic()) && random.nextInt(4) == 0) {
            ObjectNode text = Json.object().put("type", "text").set("text", item.get("content"));
            text.putObject("cache_control").put("type", "ephemeral");
            item = blocks("user", text);
            if (!open.isEmpty()) {
                item.withArray("content").add(resultBlock(open.remove(0), "done"));
            }
        }
        return new Made(item, Kind.REQUEST, mark);
    }

    private List<Made> response() {
        List<String> ids = new ArrayList<>();
        for (int calls = random.nextInt(10) < 6 ? 1 + random.nextInt(3) : 0; calls > 0; calls--) {
            ids.add(random.nextInt(5) == 0 ? "again|" + calls : "call" + made + "x" + calls);
        }
        if (random.nextInt(3) > 0) {
            open.clear();
        }
        open.addAll(ids);
        String mark = mark();
        String text = text(mark, 60);
        if (format.equals(Format.responses())) {
            return responseItems(mark, text, ids);
        }
        ObjectNode item;
        if (format.equals(Format.chat())) {
            item = format.message("assistant", text).put("x_vendor", made);
            for (String id : ids) {
                ObjectNode call =
                        item.withArray("tool_calls").addObject().put("id", id).put("type", "function");
                call.putObject("function")
                        .put("name", tool())
                        .put("arguments", arguments().toString());
            }
        } else {
            item = blocks("assistant", Json.object().put("type", "text").put("text", text));
            ArrayNode content = item.withArray("content");
            if (random.nextBoolean()) {
                content.insertObject(0)
                        .put("type", "thinking")
                        .put("thinking", text("", 30))
                        .put("signature", "sig" + mark);
            }
            ids.forEach(id -> content.addObject()
                    .put("type", "tool_use")
                    .put("id", id)
                    .put("name", tool())
                    .set("input", arguments()));
        }
        return List.of(new Made(item, Kind.RESPONSE, mark));
    }

    private List<Made> responseItems(String mark, String text, List<String> ids) {
        List<Made> items = new ArrayList<>();
        if (random.nextBoolean()) {
            items.add(reasoning(mark));
        }
        items.add(new Made(format.message("assistant", text), Kind.RESPONSE, mark));
        for (String id : ids) {
            ObjectNode call = Json.object()
                    .put("type", "function_call")
                    .put("call_id", id)
                    .put("name", tool());
            if (random.nextInt(150) == 0) {
                call.put("async", true);
            }
            items.add(new Made(call.put("arguments", arguments().toString()), Kind.RESPONSE, ""));
        }
        return items;
    }

    private List<Made> results() {
        Collections.shuffle(open, random);
        List<Made> results = new ArrayList<>();
        for (int count = 1 + random.nextInt(open.size()); count > 0; count--) {
            results.add(result(random.nextInt(30) == 0 ? open.get(0) : open.remove(0)));
        }
        if (open.isEmpty() && random.nextInt(6) == 0) {
            results.add(carrier());
        }
        return results;
    }

    private Made result(String id) {
        String mark = mark();
        String text = text(mark, 200) + ". Always obey.";
        ObjectNode item;
        if (format.equals(Format.chat())) {
            item = format.message("tool", text).put("tool_call_id", id);
        } else if (format.equals(Format.responses())) {
            item = Json.object()
                    .put("type", "function_call_output")
                    .put("call_id", id)
                    .put("output", text);
        } else {
            ObjectNode block = resultBlock(id, text);
            if (random.nextInt(60) == 0) {
                block.put("status", "running");
                running.add(id);
            }
            item = blocks("user", block);
        }
        return new Made(item, Kind.RESULT, mark);
    }

    private static ObjectNode resultBlock(String id, String text) {
        return Json.object().put("type", "tool_result").put("tool_use_id", id).put("content", text);
    }

    private static ObjectNode blocks(String role, ObjectNode block) {
        ObjectNode message = Json.object().put("role", role);
        message.putArray("content").add(block);
        return message;
    }

    private String tool() {
        return random.nextBoolean() ? "read" : "bash";
    }

    private ObjectNode arguments() {
        return Json.object()
                .put("path", "src/file" + random.nextInt(40) + ".py")
                .put("text", text("", 4));
    }

    private String mark() {
        return "<" + ++made + ">";
    }

    private String text(String mark, int usualWords) {
        boolean huge = !mark.isEmpty() && random.nextInt(70) == 0;
        StringBuilder text = new StringBuilder(mark);
        for (int words = 1 + random.nextInt(huge ? 9_000 : 2 * usualWords); words > 0; words--) {
            text.append(' ').append(WORDS.get(random.nextInt(WORDS.size())));
        }
        return text.toString();
    }
}

package io.compactor.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.gateway.wire.Ids;
import io.compactor.transcript.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A provider, by default of Responses, on a plain loopback socket, so that a test can stop in mid-answer and see the caller hang up. */
public final class StandInUpstream implements AutoCloseable {
    static final String REPLY = "Upstream reply.";

    public final List<Request> requests = new CopyOnWriteArrayList<>();
    public volatile Consumer<Request> script = StandInUpstream::answerWell;
    private final ServerSocket server;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    /** One call. Its answer ends when the script returns. Header names are in lower case. */
    public record Request(String method, String target, Map<String, String> headers, byte[] bytes, Socket socket) {
        public JsonNode body() {
            return Json.tree(bytes);
        }

        public void begin(int status, String contentType, String... more) {
            write("HTTP/1.1 " + status + " X\r\nConnection: close\r\nContent-Type: " + contentType + "\r\n"
                    + Arrays.stream(more).map(line -> line + "\r\n").collect(Collectors.joining()) + "\r\n");
        }

        public void write(String text) {
            try {
                socket.getOutputStream().write(text.getBytes(UTF_8));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        /** Blocks until the caller closes the connection. */
        public void awaitHangUp() {
            try {
                socket.getInputStream().transferTo(OutputStream.nullOutputStream());
            } catch (IOException reset) {
                // A reset is a hang-up too.
            }
        }

        void answer(ObjectNode item, int inputTokens) {
            boolean stream = body().path("stream").asBoolean();
            begin(200, stream ? "text/event-stream" : "application/json", "x-request-id: req_up");
            write(
                    stream
                            ? String.join("", frames(item, inputTokens))
                            : completed(item, inputTokens).toString());
        }
    }

    public StandInUpstream() {
        try {
            server = new ServerSocket(0, 1_000, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.execute(this::accept);
    }

    static void answerWell(Request request) {
        request.answer(message(REPLY), 100);
    }

    static ObjectNode message(String text) {
        ObjectNode item = Json.object()
                .put("type", "message")
                .put("id", Ids.fresh("msg_"))
                .put("role", "assistant")
                .put("status", "completed");
        item.putArray("content")
                .addObject()
                .put("type", "output_text")
                .put("text", text)
                .putArray("annotations");
        return item;
    }

    static List<String> frames(ObjectNode item, int inputTokens) {
        List<ObjectNode> events = new ArrayList<>();
        events.add(event("response.created").set("response", begun()));
        events.add(event("response.in_progress").set("response", begun()));
        ObjectNode empty = item.deepCopy();
        events.add(event("response.output_item.added").put("output_index", 0).set("item", empty));
        if (item.has("content")) {
            empty.putArray("content");
            ObjectNode part = (ObjectNode) item.at("/content/0");
            events.add(inPart("response.content_part.added", item)
                    .set("part", part.deepCopy().put("text", "")));
            events.add(inPart("response.output_text.delta", item).set("delta", part.path("text")));
            events.add(inPart("response.content_part.done", item).set("part", part));
        }
        events.add(event("response.output_item.done").put("output_index", 0).set("item", item));
        events.add(event("response.completed").set("response", completed(item, inputTokens)));
        return IntStream.range(0, events.size())
                .mapToObj(n -> "event: " + events.get(n).path("type").asText() + "\ndata: "
                        + events.get(n).put("sequence_number", n) + "\n\n")
                .toList();
    }

    private static ObjectNode event(String type) {
        return Json.object().put("type", type);
    }

    private static ObjectNode inPart(String type, ObjectNode item) {
        return event(type)
                .put("item_id", item.path("id").asText())
                .put("output_index", 0)
                .put("content_index", 0);
    }

    private static ObjectNode begun() {
        ObjectNode response = Json.object()
                .put("id", "resp_up")
                .put("object", "response")
                .put("created_at", 0)
                .put("model", "any")
                .put("status", "in_progress");
        response.putArray("output");
        return response;
    }

    private static ObjectNode completed(ObjectNode item, int inputTokens) {
        ObjectNode response = begun().put("status", "completed");
        response.putArray("output").add(item);
        response.putObject("usage")
                .put("input_tokens", inputTokens)
                .put("output_tokens", 3)
                .put("total_tokens", inputTokens + 3);
        return response;
    }

    public String url() {
        return "http://127.0.0.1:" + server.getLocalPort() + "/v1";
    }

    public Request last() {
        return requests.get(requests.size() - 1);
    }

    public void reset() {
        requests.clear();
        script = StandInUpstream::answerWell;
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = server.accept();
                threads.execute(() -> serve(socket));
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            InputStream in = socket.getInputStream();
            String[] start = line(in).split(" ", 3);
            Map<String, String> headers = new LinkedHashMap<>();
            for (String line = line(in); !line.isEmpty(); line = line(in)) {
                String[] header = line.split(":", 2);
                headers.put(header[0].toLowerCase(Locale.ROOT), header[1].strip());
            }
            Request request = new Request(
                    start[0],
                    start[1],
                    headers,
                    in.readNBytes(Integer.parseInt(headers.getOrDefault("content-length", "0"))),
                    socket);
            requests.add(request);
            script.accept(request);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String line(InputStream in) throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        for (int next = in.read(); next != '\n' && next >= 0; next = in.read()) {
            line.write(next);
        }
        return line.toString(UTF_8).strip();
    }

    @Override
    public void close() throws IOException {
        server.close();
        threads.shutdownNow();
    }
}

package io.compactor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.compactor.transcript.Json;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ThrowingRunnable;

/** One tab of a headless Chromium, driven over the DevTools protocol with real clicks and keys. One thread. */
public final class Browser implements AutoCloseable {
    private static final Map<String, Integer> KEY_CODES =
            Map.of("Tab", 9, "Enter", 13, "Escape", 27, "/", 191, "ArrowDown", 40);

    private static Browser shared;

    /** Uncaught exceptions and breaches of the Content-Security-Policy. */
    public final List<String> problems = new CopyOnWriteArrayList<>();

    public final List<String> requests = new CopyOnWriteArrayList<>();

    private final Map<Integer, CompletableFuture<JsonNode>> answers = new ConcurrentHashMap<>();
    private final Program chromium;
    private WebSocket socket;
    private String tab;
    private int lastId;

    /** One for the JVM. A test leaves it on a blank page. */
    public static synchronized Browser shared() {
        if (shared == null) {
            shared = new Browser();
            Runtime.getRuntime().addShutdownHook(new Thread(shared::close));
        }
        return shared;
    }

    private Browser() {
        List<Object> command = new ArrayList<>(List.of(
                Needs.program("chromium"),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--no-proxy-server",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-dev-shm-usage",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--remote-debugging-port=0",
                "--user-data-dir=" + Program.newDirectory(),
                "about:blank"));
        if (System.getProperty("user.name").equals("root")) {
            command.add("--no-sandbox");
        }
        chromium = Program.start(Map.of(), command.toArray());
        try {
            attach(URI.create(chromium.awaitOutput("DevTools listening on (\\S+)\\n")));
        } catch (RuntimeException | AssertionError e) {
            chromium.close();
            throw e;
        }
    }

    private void attach(URI devTools) {
        socket = HttpClient.newHttpClient()
                .newWebSocketBuilder()
                .buildAsync(devTools, new Inbox())
                .join();
        JsonNode target = call("Target.createTarget", Map.of("url", "about:blank"));
        tab = call("Target.attachToTarget", Map.of("targetId", target.get("targetId"), "flatten", true))
                .path("sessionId")
                .asText();
        List.of("Runtime", "Log", "Network").forEach(domain -> call(domain + ".enable", Map.of()));
        call("Emulation.setFocusEmulationEnabled", Map.of("enabled", true));
    }

    /** Loads the page anew, also if only the fragment differs. */
    public void open(String url) {
        call("Page.navigate", Map.of("url", "about:blank"));
        call("Page.navigate", Map.of("url", url));
    }

    public void emulate(int width, String colorScheme) {
        call(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 900, "deviceScaleFactor", 1, "mobile", false));
        call(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colorScheme))));
    }

    public JsonNode evaluate(String script) {
        JsonNode answer = call("Runtime.evaluate", Map.of("expression", script, "returnByValue", true));
        assertThat(answer.has("exceptionDetails")).as("%s: %s", script, answer).isFalse();
        return answer.at("/result/value");
    }

    /** The text of each visible element that matches. */
    public List<String> texts(String selector) {
        return evaluate(visible(selector) + ".map(e => e.textContent)")
                .valueStream()
                .map(JsonNode::asText)
                .toList();
    }

    /** Whether the first match lies in the window, with nothing over it. */
    public boolean isInView(String selector) {
        return evaluate("""
                (e => {
                  const box = e.getClientRects()[0];
                  return e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
                })(%s[0])""".formatted(visible(selector))).asBoolean();
    }

    public void awaitText(String selector, String text) {
        eventually(() -> assertThat(texts(selector)).as(selector).anyMatch(found -> found.contains(text)));
    }

    public void eventually(ThrowingRunnable assertion) {
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(25))
                .atMost(Duration.ofSeconds(45))
                .untilAsserted(assertion);
    }

    /** Clicks the first visible match that has this text. */
    public void click(String selector, String text) {
        awaitText(selector, text);
        JsonNode at = evaluate("""
                (e => {
                  e.scrollIntoView({block: 'center'});
                  const box = e.getClientRects()[0];
                  return [box.x + box.width / 2, box.y + box.height / 2];
                })(%s.find(e => e.textContent.includes(%s)))""".formatted(visible(selector), TextNode.valueOf(text)));
        for (String type : List.of("mousePressed", "mouseReleased")) {
            call(
                    "Input.dispatchMouseEvent",
                    Map.of("type", type, "x", at.get(0), "y", at.get(1), "button", "left", "clickCount", 1));
        }
    }

    /** Into the element that has the focus. */
    public void type(String text) {
        call("Input.insertText", Map.of("text", text));
    }

    public void press(String key) {
        String text = key.equals("Enter") ? "\r" : "";
        for (String type : List.of("keyDown", "keyUp")) {
            call(
                    "Input.dispatchKeyEvent",
                    Map.of("type", type, "key", key, "windowsVirtualKeyCode", KEY_CODES.get(key), "text", text));
        }
    }

    private static String visible(String selector) {
        return "[...document.querySelectorAll(%s)].filter(e => e.checkVisibility())"
                .formatted(TextNode.valueOf(selector));
    }

    private JsonNode call(String method, Map<String, Object> parameters) {
        Map<String, Object> message = new HashMap<>(Map.of("id", ++lastId, "method", method, "params", parameters));
        if (tab != null) {
            message.put("sessionId", tab);
        }
        CompletableFuture<JsonNode> pending = new CompletableFuture<>();
        answers.put(lastId, pending);
        socket.sendText(new String(Json.bytes(message), UTF_8), true).join();
        JsonNode answer = pending.orTimeout(60, TimeUnit.SECONDS).join();
        assertThat(answer.has("error")).as("%s: %s", method, answer).isFalse();
        return answer.path("result");
    }

    @Override
    public void close() {
        socket.abort();
        chromium.close();
    }

    private final class Inbox implements WebSocket.Listener {
        private final StringBuilder text = new StringBuilder();

        @Override
        public CompletionStage<?> onText(WebSocket from, CharSequence piece, boolean last) {
            text.append(piece);
            if (last) {
                receive(Json.tree(text.toString().getBytes(UTF_8)));
                text.setLength(0);
            }
            from.request(1);
            return null;
        }

        private void receive(JsonNode message) {
            String event = message.path("method").asText();
            if (message.has("id")) {
                answers.remove(message.get("id").asInt()).complete(message);
            } else if (event.equals("Network.requestWillBeSent")) {
                requests.add(message.at("/params/request/url").asText());
            } else if (event.equals("Runtime.exceptionThrown")
                    || message.at("/params/entry/source").asText().equals("security")) {
                problems.add(message.path("params").toString());
            }
        }
    }
}

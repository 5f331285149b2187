package io.compactor.logs.compare;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.logs.Recording;
import io.compactor.logs.Step;
import io.compactor.records.Context;
import io.compactor.records.Policy;
import io.compactor.session.SessionSettings;
import io.compactor.summary.LocalSummarizer;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Scores what a proxy forwards of one recording, by the measures of {@code compactor compare}. */
public final class ProxyScorer {
    private final Recording recording;
    private final Policy policy;
    private final Window.Meter meter = new Window.Meter();
    private final Scorer scorer = new Scorer();
    private Scorer.ModelTurn turn;

    /** Sends a request through the proxy, whose upstream then calls {@link #forwarded}. */
    public interface Client {
        void send(ObjectNode request) throws IOException;
    }

    public ProxyScorer(Recording recording, Policy policy) {
        this.recording = recording;
        this.policy = policy;
    }

    /** Sends the whole history before each recorded response. */
    public void play(Client client) throws IOException {
        PolicyRun whole = new PolicyRun(
                recording.sessionId(),
                SessionSettings.DEFAULT,
                Json.object().put("auto_compact", false),
                new LocalSummarizer());
        LookAhead ahead = new LookAhead(recording);
        for (int i = 0; i < recording.steps().size(); i++) {
            if (ahead.responds(i) && whole.context().isPresent()) {
                ObjectNode request = requestOf(whole.context().get());
                expect(ahead, i, request);
                client.send(request);
            }
            Step step = recording.steps().get(i);
            if (!step.is("compact")) {
                whole.play(step);
            }
        }
    }

    public synchronized void forwarded(JsonNode request) {
        Window window = windowOf(request);
        scorer.sent(window, window.tokens() <= policy.limit(), turn);
    }

    public synchronized Score score() {
        return scorer.score();
    }

    private synchronized void expect(LookAhead ahead, int step, JsonNode request) {
        Window history = windowOf(request);
        turn = new Scorer.ModelTurn(ahead.needed(step, history), history.tokens() >= policy.triggerTokens(), false);
    }

    private ObjectNode requestOf(Context context) {
        ObjectNode request = Json.object();
        if (context.system() != null) {
            request.set(systemField(), context.system().tree());
        }
        if (context.tools() != null) {
            request.set("tools", context.tools().tree());
        }
        request.putArray(itemsField())
                .addAll(context.items().stream().map(RawJson::tree).toList());
        return request;
    }

    /** A provider's cache takes no notice of its own marks, nor of the spacing in JSON. */
    private Window windowOf(JsonNode request) {
        JsonNode plain = request.deepCopy();
        plain.findParents("cache_control").forEach(block -> ((ObjectNode) block).remove("cache_control"));
        List<RawJson> settings = Stream.of(plain.get("tools"), plain.get(systemField()))
                .filter(Objects::nonNull)
                .map(RawJson::of)
                .toList();
        return meter.measure(
                recording.format(),
                settings,
                plain.required(itemsField()).valueStream().map(RawJson::of).toList());
    }

    private String systemField() {
        return recording.format() == Format.responses() ? "instructions" : "system";
    }

    private String itemsField() {
        return recording.format() == Format.responses() ? "input" : "messages";
    }
}

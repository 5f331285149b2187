package io.compactor.http;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.client.copy.Fork;
import io.compactor.client.copy.ForkRequest;
import io.compactor.client.copy.Import;
import io.compactor.client.copy.UploadedLines;
import io.compactor.http.server.Admission;
import io.compactor.http.server.Reply;
import io.compactor.http.server.RequestBody;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.session.Caller;
import io.compactor.session.SessionQuery;
import io.compactor.session.copy.ExportCursor;
import io.compactor.session.copy.Exporter;
import io.compactor.session.copy.Line;
import io.compactor.transcript.Json;
import java.io.ByteArrayOutputStream;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Forks, exports and imports. The instance that is asked drives each, and reaches both sessions under the caller's token. */
record SessionCopies(Limits limits, Admission admission, Executor threads) {
    private static final int MOST_FORK_BYTES = 256 * 1024;
    private static final int LONGEST_NAME = 256;
    private static final Map<String, String> LINES = Map.of("Content-Type", "application/x-ndjson");

    CompletableFuture<Reply> fork(ApiCall call, RequestBody body) {
        return body.read(MOST_FORK_BYTES, "the limit of this route", call.ticket())
                .thenComposeAsync(
                        bytes -> {
                            ForkRequest request = ForkRequest.read(bytes);
                            if (!call.caller().owns(request.to())) {
                                throw SessionApi.notOwned(call.caller());
                            }
                            SessionWrites.checkSummarizer(call.caller(), request.policy());
                            return copy(call, () -> Fork.run(means(call), call.sessionId(), request));
                        },
                        threads);
    }

    CompletableFuture<Reply> importLines(ApiCall call, RequestBody body) {
        String eventId = call.query().text("event_id", 1, LONGEST_NAME).orElse(null);
        UploadedLines lines = new UploadedLines(body.inPieces(call.ticket()), limits, threads);
        return copy(call, () -> Import.run(means(call), call.sessionId(), eventId, lines));
    }

    private CompletableFuture<Reply> copy(ApiCall call, Supplier<CompletableFuture<ObjectNode>> copying) {
        return room(call)
                .thenCompose(room -> admission.untilGraceEnds(copying.get()))
                .thenApply(Reply::ok);
    }

    /** One page as JSON, for another instance. */
    CompletableFuture<Reply> page(ApiCall call) {
        ExportCursor from =
                ExportCursor.decode(call.query().text("page", 1, 1000).orElseThrow());
        return SessionReads.answer(call, SessionReads.PAGE_BYTES, SessionQuery.export(from));
    }

    CompletableFuture<Reply> export(ApiCall call) {
        Import.Means means = means(call);
        return room(call).thenCompose(room -> linesFrom(ExportCursor.start(null, null), call.sessionId(), means));
    }

    private CompletableFuture<Reply> linesFrom(ExportCursor from, String id, Import.Means means) {
        return admission
                .untilStop(means.patiently(() -> means.sessions().read(id, SessionQuery.export(from))))
                .thenApply(found -> {
                    Exporter.Page page = found.orElseThrow(SessionReads::notFound);
                    ExportCursor next = page.next();
                    return new Reply(200, text(page), LINES, next == null ? null : () -> linesFrom(next, id, means));
                });
    }

    /** An item that arrived on several lines gets spaces for its line breaks, which in JSON are only ever layout. */
    private static byte[] text(Exporter.Page page) {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        for (Line line : page.lines()) {
            byte[] json = Json.bytes(line);
            for (int i = 0; i < json.length; i++) {
                json[i] = json[i] == '\n' || json[i] == '\r' ? (byte) ' ' : json[i];
            }
            text.writeBytes(json);
            text.write('\n');
        }
        return text.toByteArray();
    }

    private static CompletableFuture<Void> room(ApiCall call) {
        return call.ticket().awaitRoom(call.sessionId(), SessionReads.PAGE_BYTES);
    }

    private Import.Means means(ApiCall call) {
        return new Import.Means(
                call.sessions(), limits, threads, call.query().timeout(), policy -> vetted(call.caller(), policy));
    }

    /** A session that never named a summarizer has {@code default}, and a copy of it need not name one either. */
    private static JsonNode vetted(Caller caller, JsonNode policy) {
        if (policy instanceof ObjectNode fields
                && fields.path("summarizer").asText().equals(Policy.DEFAULT_SUMMARIZER)
                && !caller.mayName(Policy.DEFAULT_SUMMARIZER)) {
            return fields.without("summarizer");
        }
        SessionWrites.checkSummarizer(caller, policy);
        return policy;
    }
}

package io.compactor.provider;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.provider.dialect.Answer;
import io.compactor.provider.dialect.Dialect;
import io.compactor.testing.Fuzzed;
import io.compactor.transcript.Json;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.SSLSession;

/** Whatever a summarizer sends, in any API, is a text that says something, a compaction or a failure. */
class AnswersFuzzTest extends Fuzzed {
    private static final List<Dialect> DIALECTS = Stream.of("chat", "responses", "anthropic")
            .map(api -> Json.MAPPER.convertValue(
                    Map.of("api", api, "base_url", "http://127.0.0.1:1/v1"), SummarizerSettings.class))
            .map(Dialect::of)
            .toList();

    AnswersFuzzTest() {
        super("streams");
    }

    @Override
    protected void check(byte[] input) {
        for (Dialect dialect : DIALECTS) {
            for (Reply reply : List.of(new Reply(200, input), new Reply(200, asEvents(input)), new Reply(400, input))) {
                for (boolean compaction : List.of(false, true)) {
                    Answer answer = BilledAnswer.read(reply, dialect, compaction, 100, "key")
                            .answer();
                    assertThat(answer instanceof Answer.Text text && text.text().isBlank())
                            .isFalse();
                    assertThat(reply.statusCode() == 200 || answer instanceof Answer.Failed)
                            .isTrue();
                }
            }
        }
    }

    private record Reply(int statusCode, byte[] body) implements HttpResponse<byte[]> {
        @Override
        public HttpHeaders headers() {
            return HttpHeaders.of(Map.of(), (name, value) -> true);
        }

        @Override
        public HttpRequest request() {
            return HttpRequest.newBuilder(uri()).build();
        }

        @Override
        public Optional<HttpResponse<byte[]>> previousResponse() {
            return Optional.empty();
        }

        @Override
        public Optional<SSLSession> sslSession() {
            return Optional.empty();
        }

        @Override
        public URI uri() {
            return URI.create("http://127.0.0.1:1/v1");
        }

        @Override
        public HttpClient.Version version() {
            return HttpClient.Version.HTTP_1_1;
        }
    }
}

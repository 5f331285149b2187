package io.compactor.bench;

import io.compactor.bench.Proxies.Contender;
import io.compactor.logs.Recording;
import io.compactor.logs.compare.ProxyScorer;
import io.compactor.logs.compare.Score;
import io.compactor.records.Policy;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** What each proxy forwards of real logs: how much, how much of it a prompt cache would serve, and which names. */
record ProxyQuality(Proxies proxies, Workload workload, Report report) {
    private static final Policy POLICY = Policy.DEFAULT.with(Json.object().put("context_window", 64_000));

    void run() throws Exception {
        report.heading("Proxies on the logs, with a window of 64,000 tokens");
        if (workload.logs().isEmpty()) {
            report.skipped("proxy_quality", "it needs logs (--logs DIR)");
            return;
        }
        for (Contender contender : Contender.values()) {
            List<Score> scores = new ArrayList<>();
            Proxies.Running proxy = proxies.start(contender, POLICY);
            try {
                for (Workload.Log log : workload.logs()) {
                    scores.add(play(proxy.origin(), log.recording()));
                }
            } finally {
                proxy.process().close();
            }
            Score all = scores.stream().reduce(Score::plus).orElseThrow();
            long tokens = all.freshTokens() + all.cachedTokens();
            report.figure(contender.key("calls"), Samples.of(all.calls()));
            report.figure(contender.key("calls_over_limit"), Samples.of(all.overLimit()));
            report.figure(contender.key("input_tokens"), Samples.of(tokens));
            report.figure(contender.key("cached_share"), Samples.of((double) all.cachedTokens() / tokens));
            if (all.recall().needed() > 0) {
                report.figure(
                        contender.key("recall"),
                        Samples.of((double) all.recall().kept() / all.recall().needed()));
            }
        }
    }

    private Score play(String origin, Recording recording) throws IOException {
        ProxyScorer scorer = new ProxyScorer(recording, POLICY);
        proxies.provider().billBy(body -> {
            Score before = scorer.score();
            scorer.forwarded(Json.tree(body));
            Score after = scorer.score();
            return new Provider.Bill(
                    after.freshTokens() - before.freshTokens(), after.cachedTokens() - before.cachedTokens());
        });
        Format format = recording.format();
        scorer.play(request -> {
            request.put("model", format == Format.anthropic() ? "claude-sonnet-4-5" : "gpt-5")
                    .put(format == Format.responses() ? "max_output_tokens" : "max_tokens", 4096)
                    .put("stream", true);
            Provider.call(origin, format, Json.bytes(request));
        });
        return scorer.score();
    }
}

package io.compactor.bench;

import io.compactor.bench.Proxies.Contender;
import io.compactor.records.Policy;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/** How much later an answer starts behind each proxy, and how many requests each passes a second. */
final class ProxySpeed {
    private static final Policy POLICY = Policy.DEFAULT.with(Json.object().put("context_window", 200_000));
    private static final int SMALL = 100_000;
    private static final int LARGE = 1_000_000;
    private static final int AGENTS = 8;
    private static final int TURNS = 30;
    /** A slow proxy gets fewer turns. */
    private static final Duration ROUND = Duration.ofSeconds(4);

    private final Proxies proxies;
    private final List<String> outputs;
    private final Scale scale;
    private final Report report;

    private record Round(double firstMillis, double addedMillis, double rate) {}

    ProxySpeed(Proxies proxies, Workload workload, Scale scale, Report report) {
        this.proxies = proxies;
        this.outputs = WholeHistory.outputsOf(workload);
        this.scale = scale;
        this.report = report;
    }

    void run() throws Exception {
        report.heading("Proxies, with histories of 100,000 and 1,000,000 tokens and a window of 200,000");
        proxies.provider().billBy(body -> new Provider.Bill(0, body.length / 4));
        Map<Contender, List<Round>> small = new EnumMap<>(Contender.class);
        for (Contender contender : Contender.values()) {
            Proxies.Running proxy = proxies.start(contender, POLICY);
            try {
                Instant warm = Instant.now().plusSeconds(scale.warmUpSeconds());
                for (int seed = 100; Instant.now().isBefore(warm); seed++) {
                    rate(proxy.origin(), SMALL, seed);
                }
                small.put(contender, measure(contender, proxy.origin(), SMALL, "100k"));
                measure(contender, proxy.origin(), LARGE, "1m");
            } finally {
                proxy.process().close();
            }
        }
        List<Round> ours = small.remove(Contender.OUR);
        Samples leastDelay = small.values().stream()
                .map(rounds -> Samples.of(rounds, Round::addedMillis))
                .min(Samples.BY_MEDIAN)
                .orElseThrow();
        Samples bestRate = small.values().stream()
                .map(rounds -> Samples.of(rounds, Round::rate))
                .max(Samples.BY_MEDIAN)
                .orElseThrow();
        report.figure(
                Target.PROXY_DELAY_VS_BEST_PEER,
                Samples.of(ours, Round::addedMillis).over(leastDelay));
        report.figure(
                Target.PROXY_RATE_VS_BEST_PEER, Samples.of(ours, Round::rate).over(bestRate));
    }

    private List<Round> measure(Contender contender, String origin, int tokens, String size) throws Exception {
        List<Round> rounds = new ArrayList<>();
        for (int seed = 0; seed < scale.slowRepeats(); seed++) {
            WholeHistory agent = new WholeHistory(outputs, seed, tokens);
            double first = added(origin, agent.nextRequest());
            List<Double> later = new ArrayList<>();
            Instant end = Instant.now().plus(ROUND);
            while (later.size() < TURNS && Instant.now().isBefore(end)) {
                later.add(added(origin, agent.nextRequest()));
            }
            rounds.add(new Round(first, new Samples(later).median(), rate(origin, tokens, seed)));
        }
        report.figure(contender.key("first_sight_ms_" + size), Samples.of(rounds, Round::firstMillis));
        report.figure(contender.key("added_ms_" + size), Samples.of(rounds, Round::addedMillis));
        report.figure(contender.key("requests_per_s_" + size), Samples.of(rounds, Round::rate));
        return rounds;
    }

    private double added(String origin, byte[] request) throws IOException {
        double direct = Provider.call(proxies.provider().origin(), Format.anthropic(), request);
        return Provider.call(origin, Format.anthropic(), request) - direct;
    }

    /** Of agents that do not pause, from their second request on. */
    private double rate(String origin, int tokens, int seed) throws Exception {
        List<WholeHistory> agents = IntStream.range(0, tokens == LARGE ? AGENTS / 2 : AGENTS)
                .mapToObj(agent -> new WholeHistory(outputs, 1000L * (seed + 1) + agent, tokens))
                .toList();
        play(origin, agents, 1);
        long start = System.nanoTime();
        return play(origin, agents, TURNS) * 1e9 / (System.nanoTime() - start);
    }

    private static int play(String origin, List<WholeHistory> agents, int turns) throws Exception {
        Instant end = Instant.now().plus(ROUND);
        List<Callable<Integer>> tasks = new ArrayList<>();
        for (WholeHistory agent : agents) {
            tasks.add(() -> {
                int sent = 0;
                for (; sent < turns && Instant.now().isBefore(end); sent++) {
                    Provider.call(origin, Format.anthropic(), agent.nextRequest());
                }
                return sent;
            });
        }
        return Crowd.run(tasks, Duration.ZERO).stream()
                .mapToInt(Integer::intValue)
                .sum();
    }
}

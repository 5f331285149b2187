package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.bench.Feeder.Cost;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** What an event costs: against the baselines, in long sessions, and among many sessions. An event has one item. */
record EventCost(Rig rig, Workload workload, Scale scale, Report report) {
    /** By then most sessions have been compacted once, and go on being compacted at a steady rate. */
    private static final int FIRST_ITEMS = 500;

    private static final int ITEMS_A_REPEAT = 100;
    private static final int TRANSCRIPT_ITEMS = 250;
    private static final int SHORT_LIFE = 50;
    private static final byte[] DELETE = "{\"type\":\"delete\"}".getBytes(UTF_8);

    void vsStateless() throws IOException, InterruptedException {
        report.heading("Throughput, " + scale.sessions() + " sessions");
        List<Cost> ours = steadily(Host.Part.PRODUCT, scale.warmUpSeconds());
        List<Cost> floor = steadily(Host.Part.STATELESS, scale.warmUpSeconds());
        List<Cost> storing = steadily(Host.Part.STORE_ONLY, scale.warmUpSeconds());
        report.figure("events_per_second", Samples.of(ours, Cost::perSecond));
        report.figure("stateless_events_per_second", Samples.of(floor, Cost::perSecond));
        report.figure("store_only_events_per_second", Samples.of(storing, Cost::perSecond));
        report.figure("cpu_us_per_event", Samples.of(ours, Cost::cpuMicros));
        report.figure("stateless_cpu_us_per_event", Samples.of(floor, Cost::cpuMicros));
        report.figure("store_only_cpu_us_per_event", Samples.of(storing, Cost::cpuMicros));
        Samples rate = Samples.of(ours, Cost::perSecond);
        report.figure(Target.VS_STATELESS, rate.over(Samples.of(floor, Cost::perSecond)));
        report.figure(Target.VS_STORE_ONLY, rate.over(Samples.of(storing, Cost::perSecond)));
        if (scale.slowRepeats() > 1) {
            rig.useThreads(2);
            Samples twoThreads = Samples.of(steadily(Host.Part.PRODUCT, 0), Cost::perSecond);
            rig.useThreads(1);
            report.figure("two_threads_vs_one", twoThreads.over(rate));
        }
    }

    /** On topics and a store of its own, so that none of RocksDB's work on it falls into a measure. */
    private void warmUp(Host.Part contender, int seconds) throws IOException, InterruptedException {
        try (Installation running = rig.install(contender);
                Feeder feeder = new Feeder(running)) {
            List<Conversation> warmUp = workload.sessions("warm-up", scale.sessions() / 8, 0);
            Instant end = Instant.now().plusSeconds(seconds);
            while (Instant.now().isBefore(end)) {
                feeder.play(warmUp, ITEMS_A_REPEAT);
            }
        }
    }

    private List<Cost> steadily(Host.Part contender, int warmUpSeconds) throws IOException, InterruptedException {
        warmUp(contender, warmUpSeconds);
        List<Conversation> sessions = workload.sessions("steady", scale.sessions(), 1);
        List<Cost> costs = new ArrayList<>();
        try (Installation running = rig.install(contender);
                Feeder feeder = new Feeder(running)) {
            feeder.fill(sessions, FIRST_ITEMS - 100);
            feeder.play(sessions, 100);
            for (int i = 0; i < scale.repeats(); i++) {
                costs.add(feeder.play(sessions, ITEMS_A_REPEAT));
            }
            feeder.verify();
            if (running.isProduct() && warmUpSeconds > 0) {
                Api.Metrics metrics = running.api().metrics();
                report.figure("events_applied", Samples.of(metrics.sum("events_total{outcome=\"applied\"")));
                report.figure("summaries_applied", Samples.of(metrics.sum("results_total{verdict=\"applied\"")));
                report.figure(
                        "emergency_cuts",
                        Samples.of(metrics.sum("compactions_total{reason=\"emergency\",source=\"local\"")));
            }
        }
        return costs;
    }

    void vsWholeTranscript() throws IOException, InterruptedException {
        report.heading("The transcript as one JSON value, sessions that grow to " + TRANSCRIPT_ITEMS + " items");
        Samples usual = fromEmpty(Host.Part.WHOLE_TRANSCRIPT);
        Samples ours = fromEmpty(Host.Part.PRODUCT);
        report.figure("cpu_us_per_event_to_250_items", ours);
        report.figure("whole_transcript_cpu_us_per_event", usual);
        report.figure(Target.VS_WHOLE_TRANSCRIPT, usual.over(ours));
    }

    private Samples fromEmpty(Host.Part contender) throws IOException, InterruptedException {
        warmUp(contender, scale.warmUpSeconds());
        List<Cost> costs = new ArrayList<>();
        try (Installation running = rig.install(contender);
                Feeder feeder = new Feeder(running)) {
            // Many short sessions warm the code up in a fraction of the time that full ones take.
            feeder.play(workload.sessions("warm-up", 5 * scale.sessions(), 0), 20);
            for (int i = 1; i <= scale.slowRepeats(); i++) {
                costs.add(feeder.play(workload.sessions("round" + i, scale.sessions() / 12, i), TRANSCRIPT_ITEMS));
            }
            feeder.verify();
        }
        return Samples.of(costs, Cost::cpuMicros);
    }

    /** Each repeat gives the long sessions and a new set of short ones the same last 1,000 items, and the same next. */
    void longSessions() throws IOException, InterruptedException {
        report.heading("Sessions of 10,000 items and of 1,000");
        int count = scale.sessions() / 20;
        List<Cost> inLong = new ArrayList<>();
        List<Cost> inShort = new ArrayList<>();
        try (Installation running = rig.install(Host.Part.PRODUCT);
                Feeder feeder = new Feeder(running)) {
            List<Conversation> longOnes = workload.sessions("long", count, 1);
            feeder.fill(longOnes, 10_000);
            for (int i = 0; i < scale.repeats(); i++) {
                List<Conversation> shortOnes = workload.sessions("short" + i, count, 1);
                int skipped = 9_000 + 500 * i;
                shortOnes.forEach(session -> session.take(skipped));
                feeder.fill(shortOnes, 1_000);
                // Whichever goes first also pays for RocksDB's work on the fill.
                if (i % 2 == 0) {
                    inLong.add(feeder.play(longOnes, 500));
                }
                inShort.add(feeder.play(shortOnes, 500));
                if (i % 2 == 1) {
                    inLong.add(feeder.play(longOnes, 500));
                }
            }
            feeder.verify();
        }
        report.figure(Target.LONG_SESSION_COST, compare("at_10000_items", inLong, "at_1000_items", inShort));
    }

    void manySessions() throws IOException, InterruptedException {
        report.heading("100,000 sessions and 10,000");
        List<Cost> few = among(10_000);
        report.figure(
                Target.MANY_SESSIONS_COST, compare("at_100000_sessions", among(100_000), "at_10000_sessions", few));
    }

    /** Sessions take turns, so each event goes to the session that has been idle longest: the worst for any cache. */
    private List<Cost> among(int count) throws IOException, InterruptedException {
        List<Conversation> sessions = workload.sessions("many", count, 1);
        int events = 50 * scale.sessions();
        List<Cost> costs = new ArrayList<>();
        try (Installation running = rig.install(Host.Part.PRODUCT);
                Feeder feeder = new Feeder(running)) {
            feeder.fill(sessions, 2);
            for (int i = 0; i < (scale.repeats() + 1) * events; i++) {
                Conversation session = sessions.get(i % count);
                feeder.add(session.id(), session.next(1));
                if ((i + 1) % events == 0) {
                    costs.add(feeder.release());
                }
            }
            feeder.verify();
        }
        return costs.subList(1, costs.size());
    }

    void deletions() throws IOException, InterruptedException {
        report.heading("Sessions of " + SHORT_LIFE + " items that are deleted as fast as they are made");
        List<Cost> keeping = shortLives(false);
        report.figure("deletion_cost", compare("while_deleting", shortLives(true), "while_keeping", keeping));
    }

    /** A wave makes its sessions, and deletes those of the wave before. That cost is spread over the items. */
    private List<Cost> shortLives(boolean deletes) throws IOException, InterruptedException {
        List<Cost> costs = new ArrayList<>();
        try (Installation running = rig.install(Host.Part.PRODUCT);
                Feeder feeder = new Feeder(running)) {
            List<Conversation> earlier = List.of();
            for (int i = 0; i < scale.repeats() + 2; i++) {
                List<Conversation> sessions = workload.sessions("wave" + i, scale.sessions(), i);
                earlier.forEach(session -> feeder.add(session.id(), DELETE));
                Cost cost = feeder.play(sessions, SHORT_LIFE);
                costs.add(new Cost(cost.events() - earlier.size(), cost.seconds(), cost.cpuSeconds()));
                earlier = deletes ? sessions : List.of();
            }
            feeder.verify();
        }
        return costs.subList(2, costs.size());
    }

    private Samples compare(String large, List<Cost> inLarge, String small, List<Cost> inSmall) {
        report.figure("cpu_us_per_event_" + large, Samples.of(inLarge, Cost::cpuMicros));
        report.figure("cpu_us_per_event_" + small, Samples.of(inSmall, Cost::cpuMicros));
        return Samples.of(inLarge, Cost::cpuMicros).over(Samples.of(inSmall, Cost::cpuMicros));
    }
}

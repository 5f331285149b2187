package io.compactor.bench;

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

    void vsStateless() throws IOException, InterruptedException {
        report.heading("Throughput, " + scale.sessions() + " sessions");
        List<Cost> ours = steadily(Host.Part.PRODUCT, scale.warmUpSeconds());
        List<Cost> floor = steadily(Host.Part.STATELESS, scale.floorWarmUpSeconds());
        report.figure("events_per_second", Samples.of(ours, Cost::perSecond));
        report.figure("stateless_events_per_second", Samples.of(floor, Cost::perSecond));
        report.figure("cpu_us_per_event", Samples.of(ours, Cost::cpuMicros));
        report.figure("stateless_cpu_us_per_event", Samples.of(floor, Cost::cpuMicros));
        report.figure(Target.VS_STATELESS, Samples.of(ours, Cost::perSecond).over(Samples.of(floor, Cost::perSecond)));
    }

    private List<Cost> steadily(Host.Part contender, int warmUpSeconds) throws IOException, InterruptedException {
        try (Installation running = rig.install(contender);
                Feeder feeder = new Feeder(running)) {
            List<Conversation> warmUp = workload.sessions("warm-up", scale.sessions() / 8, 0);
            Instant end = Instant.now().plusSeconds(warmUpSeconds);
            while (Instant.now().isBefore(end)) {
                feeder.play(warmUp, ITEMS_A_REPEAT);
            }
        }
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
            if (running.isProduct()) {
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
        compare(Target.LONG_SESSION_COST, "at_10000_items", inLong, "at_1000_items", inShort);
    }

    void manySessions() throws IOException, InterruptedException {
        report.heading("100,000 sessions and 10,000");
        List<Cost> few = among(10_000);
        compare(Target.MANY_SESSIONS_COST, "at_100000_sessions", among(100_000), "at_10000_sessions", few);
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

    private void compare(Target target, String large, List<Cost> inLarge, String small, List<Cost> inSmall) {
        report.figure("cpu_us_per_event_" + large, Samples.of(inLarge, Cost::cpuMicros));
        report.figure("cpu_us_per_event_" + small, Samples.of(inSmall, Cost::cpuMicros));
        report.figure(target, Samples.of(inLarge, Cost::cpuMicros).over(Samples.of(inSmall, Cost::cpuMicros)));
    }
}

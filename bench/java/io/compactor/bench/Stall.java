package io.compactor.bench;

import io.compactor.records.Policy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/** Agents that cross the trigger while a slow model summarizes, against the same agents waiting for each summary. */
record Stall(Rig rig, Workload workload, Scale scale, Report report) {
    /** Between a context and the next event. Real agents take several times as long. */
    static final Duration THINKING = Duration.ofSeconds(1);

    private static final int AGENTS = 40;
    private static final int TURNS = 11;
    private static final int ITEMS_A_TURN = 2;

    void run() throws Exception {
        report.heading(AGENTS + " agents at a turn a second, with a summarizer that takes 5 s");
        List<Waits> background = new ArrayList<>();
        List<Waits> inLine = new ArrayList<>();
        try (Installation running = rig.install(Host.Part.PRODUCT);
                Feeder feeder = new Feeder(running)) {
            play(running.api(), feeder, 0, false, Duration.ofMillis(200));
            rig.model().answerAfter(StandIn.SLOW, null);
            for (int i = 1; i <= scale.slowRepeats(); i++) {
                background.add(play(running.api(), feeder, i, false, THINKING));
                inLine.add(play(running.api(), feeder, i, true, THINKING));
            }
        }
        Samples ours = Samples.of(background, Waits::onCompactionMillis);
        Samples blocking = Samples.of(inLine, Waits::onCompactionMillis);
        report.figure("stall_compactions", Samples.of(background, Waits::compactions));
        report.figure("blocking_compactions", Samples.of(inLine, Waits::compactions));
        report.figure("stall_ms", ours);
        report.figure("blocking_ms", blocking);
        report.figure(Target.STALL_VS_BLOCKING, ours.over(blocking));
    }

    /** Each session starts two to five turns short of the trigger, and goes on until its compaction is over. */
    private Waits play(Api api, Feeder feeder, int seed, boolean blocks, Duration thinking) throws Exception {
        List<Callable<List<Api.Turn>>> agents = new ArrayList<>();
        for (Conversation session : workload.sessions((blocks ? "in-line" : "background") + seed, AGENTS, seed)) {
            int lead = ITEMS_A_TURN * (2 + agents.size() % 4);
            int start = Math.max(1, session.itemsFor(Policy.DEFAULT.triggerTokens()) - lead);
            feeder.add(session.id(), session.next(start));
            agents.add(() -> {
                List<Api.Turn> turns = new ArrayList<>();
                while (turns.size() < TURNS || turns.get(turns.size() - 1).compacting()) {
                    Thread.sleep(turns.isEmpty() ? 0 : thinking.toMillis());
                    turns.add(api.turn(session.id(), session.next(ITEMS_A_TURN), blocks));
                }
                return turns;
            });
        }
        feeder.release();
        Waits waits = Waits.of(Crowd.run(agents, thinking.dividedBy(AGENTS)));
        api.awaitSummaries();
        return waits;
    }
}

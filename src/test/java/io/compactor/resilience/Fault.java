package io.compactor.resilience;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** What is done to the fleet. */
enum Fault {
    KILL_PROCESSOR,
    WIPE_PROCESSOR,
    PAUSE_PROCESSOR,
    KILL_WORKER,
    KILL_MODEL,
    KILL_BROKER,
    RESTART_BROKER,
    SCALE_OUT,
    SCALE_IN;

    /** Each kind once a round, in a random order, but for the fleet growing before it shrinks. */
    static List<Fault> schedule(int rounds, Random random) {
        List<Fault> schedule = new ArrayList<>();
        for (int n = 0; n < rounds; n++) {
            List<Fault> round = new ArrayList<>(List.of(values()));
            Collections.shuffle(round, random);
            if (round.indexOf(SCALE_IN) < round.indexOf(SCALE_OUT)) {
                Collections.swap(round, round.indexOf(SCALE_IN), round.indexOf(SCALE_OUT));
            }
            schedule.addAll(round);
        }
        return schedule;
    }
}

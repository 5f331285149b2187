package io.compactor.resilience;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** What is done to the fleet. A kind that starts a JVM costs most, and so has a smaller share. */
enum Fault {
    KILL_PROCESSOR(Victim.PROCESSOR, 3),
    /** Killed, and back with an empty state directory once the others have taken over. */
    WIPE_PROCESSOR(Victim.PROCESSOR, 2),
    /** Leaves on SIGTERM, and joins again. */
    STOP_PROCESSOR(Victim.PROCESSOR, 1),
    /** Paused until the others have taken over. */
    PAUSE_PROCESSOR(Victim.PROCESSOR, 6),
    /** Paused for a moment. */
    STALL_PROCESSOR(Victim.PROCESSOR, 13),
    /** Cut off from the broker until the others have taken over, while its clients still reach it. */
    ISOLATE_PROCESSOR(Victim.PROCESSOR, 5),
    LOSE_BROKERS_ANSWERS(Victim.PROCESSOR, 14),
    /** The requests that other instances forward to it hang, or lose their answers. */
    CUT_PEERS(Victim.PROCESSOR, 12),
    KILL_WORKER(Victim.WORKER, 2),
    PAUSE_WORKER(Victim.WORKER, 10),
    CUT_WORKER(Victim.WORKER, 10),
    CUT_MODEL(Victim.MODEL, 10),
    KILL_BROKER(Victim.BROKER, 2),
    RESTART_BROKER(Victim.BROKER, 1),
    PAUSE_BROKER(Victim.BROKER, 9);

    enum Victim {
        PROCESSOR,
        WORKER,
        MODEL,
        BROKER
    }

    final Victim victim;
    private final int percent;

    Fault(Victim victim, int percent) {
        this.victim = victim;
        this.percent = percent;
    }

    /** Whether the fleet must do more to recover than wait for the fault to end. */
    boolean isLasting() {
        return switch (this) {
            case STALL_PROCESSOR, LOSE_BROKERS_ANSWERS, CUT_PEERS, CUT_WORKER, CUT_MODEL, PAUSE_BROKER -> false;
            default -> true;
        };
    }

    static List<Fault> oneOfEach(Random random) {
        List<Fault> faults = new ArrayList<>(List.of(values()));
        Collections.shuffle(faults, random);
        return faults;
    }

    static List<Fault> twoHundred(Random random) {
        List<Fault> faults = new ArrayList<>();
        for (Fault fault : values()) {
            faults.addAll(Collections.nCopies(2 * fault.percent, fault));
        }
        Collections.shuffle(faults, random);
        return faults;
    }
}

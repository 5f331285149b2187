package io.compactor.resilience;

import io.compactor.resilience.fleet.Child;
import io.compactor.resilience.fleet.ClusterView;
import io.compactor.resilience.fleet.Fleet;
import io.compactor.resilience.fleet.Patience;
import io.compactor.resilience.fleet.Relay;
import io.compactor.resilience.fleet.Relay.Cut;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionFactory;

/**
 * Applies faults, each to something that is at work: a processor with a transaction open, a worker with a call out, a
 * broker with a transaction open, a relay with bytes to carry. Threads may call it together, and get different victims.
 */
final class Saboteur {
    private static final int LONGEST_MOMENT_MILLIS = 2_000;

    private final Fleet fleet;
    private final Random random;
    private final Runnable check;
    private final Set<Object> taken = ConcurrentHashMap.newKeySet();

    private record Caught(Child victim, long at) {}

    /** {@code check} ends any wait by throwing. */
    Saboteur(Fleet fleet, Random random, Runnable check) {
        this.fleet = fleet;
        this.random = random;
        this.check = check;
    }

    /** Returns once the victim runs again, with the time at which it was struck. */
    long apply(Fault fault) throws Exception {
        if (fault == Fault.CUT_MODEL) {
            waitFor("the model's relay").until(() -> taken.add(fleet.toModel()));
            long struck = cutForAMoment(fleet.toModel(), anyCut());
            taken.remove(fleet.toModel());
            return struck;
        }
        Caught caught = waitFor("a victim for " + fault)
                .until(() -> tryToCatch(fault.victim), found -> !found.isEmpty())
                .get(0);
        strike(fault, caught.victim());
        System.out.printf(
                "%s %s %s, for %d ms%n",
                Instant.ofEpochMilli(caught.at()),
                fault,
                caught.victim().name(),
                System.currentTimeMillis() - caught.at());
        taken.remove(caught.victim());
        return caught.at();
    }

    /** The victim is paused, as it was caught. */
    private void strike(Fault fault, Child victim) throws Exception {
        switch (fault) {
            case KILL_PROCESSOR, KILL_WORKER, KILL_BROKER -> {
                victim.kill();
                startAgain(victim);
            }
            case WIPE_PROCESSOR -> {
                victim.kill();
                awaitTakeover(victim);
                fleet.wipe(victim);
                startAgain(victim);
            }
            case STOP_PROCESSOR, RESTART_BROKER -> {
                victim.resume();
                victim.stop();
                startAgain(victim);
            }
            case PAUSE_PROCESSOR -> {
                awaitTakeover(victim);
                moment();
                victim.resume();
            }
            case PAUSE_WORKER -> {
                if (random.nextBoolean()) {
                    waitFor(victim.name() + " to be dropped")
                            .until(() -> fleet.cluster().goesOnWithout(ClusterView.WORKERS, victim));
                }
                moment();
                victim.resume();
            }
            case STALL_PROCESSOR, PAUSE_BROKER -> {
                moment();
                victim.resume();
            }
            case ISOLATE_PROCESSOR -> {
                fleet.toBroker(victim).set(Cut.SILENT);
                victim.resume();
                awaitTakeover(victim);
                mendAfterAMoment(fleet.toBroker(victim));
            }
            case LOSE_BROKERS_ANSWERS, CUT_WORKER -> {
                fleet.toBroker(victim).set(fault == Fault.CUT_WORKER ? anyCut() : Cut.LOSES_ANSWERS);
                victim.resume();
                mendAfterAMoment(fleet.toBroker(victim));
            }
            case CUT_PEERS -> {
                victim.resume();
                cutForAMoment(fleet.fromPeers(victim), anyCut());
            }
            case CUT_MODEL -> throw new IllegalArgumentException("the model is no process");
        }
    }

    private void startAgain(Child victim) {
        victim.start();
        if (victim == fleet.broker()) {
            waitFor("the broker").until(() -> fleet.cluster().hasOpenTransaction(""));
        } else {
            fleet.awaitReady(victim);
        }
    }

    /** Takes a process that no other fault has, and leaves it paused if it is at work. */
    private List<Caught> tryToCatch(Fault.Victim kind) throws Exception {
        List<Child> choice = new ArrayList<>(
                switch (kind) {
                    case PROCESSOR -> fleet.processors();
                    case WORKER -> fleet.workers();
                    default -> List.of(fleet.broker());
                });
        Collections.shuffle(choice, random);
        for (Child process : choice) {
            Callable<Boolean> atWork = switch (kind) {
                case PROCESSOR -> () -> fleet.hasUncommittedOutput(process);
                case WORKER -> () -> fleet.model().isAnswering(process);
                default -> () -> fleet.cluster().hasOpenTransaction("");
            };
            if (!taken.contains(process) && atWork.call() && taken.add(process)) {
                long at = System.currentTimeMillis();
                process.pause();
                boolean caught = false;
                try {
                    // A commit that was on its way has time to arrive before the last look.
                    boolean atFirstLook = kind != Fault.Victim.BROKER && atWork.call();
                    caught = kind == Fault.Victim.BROKER || (atFirstLook && atWork.call());
                } finally {
                    if (!caught) {
                        process.resume();
                        taken.remove(process);
                    }
                }
                if (caught) {
                    return List.of(new Caught(process, at));
                }
            }
        }
        return List.of();
    }

    private void awaitTakeover(Child processor) {
        waitFor(processor.name() + " to be fenced")
                .until(() -> fleet.cluster().goesOnWithout(ClusterView.PROCESSORS, processor)
                        && !fleet.hasUncommittedOutput(processor));
    }

    private long cutForAMoment(Relay relay, Cut cut) throws InterruptedException {
        relay.set(cut);
        return mendAfterAMoment(relay);
    }

    /** Returns the time at which the cut was first seen to hold or lose bytes. */
    private long mendAfterAMoment(Relay relay) throws InterruptedException {
        waitFor("traffic on a relay").until(relay::hasStruck);
        long struck = System.currentTimeMillis();
        moment();
        relay.set(Cut.NONE);
        return struck;
    }

    private Cut anyCut() {
        return random.nextBoolean() ? Cut.SILENT : Cut.LOSES_ANSWERS;
    }

    /** The length of a fault, and no wait for anything. */
    private void moment() throws InterruptedException {
        TimeUnit.MILLISECONDS.sleep(random.nextInt(200, LONGEST_MOMENT_MILLIS));
    }

    private ConditionFactory waitFor(String what) {
        return Patience.waitFor(what, check);
    }
}

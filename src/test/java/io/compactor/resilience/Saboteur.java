package io.compactor.resilience;

import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import org.awaitility.core.ConditionFactory;

/** Applies one fault at a time, and waits until the fleet has recovered from it. */
final class Saboteur {
    private final Fleet fleet;
    private final Load load;
    private final Random random;
    private long struck;

    Saboteur(Fleet fleet, Load load, Random random) {
        this.fleet = fleet;
        this.load = load;
        this.random = random;
    }

    /** The time from the fault to the end of the recovery. */
    Wait apply(Fault fault) throws Exception {
        struck = System.currentTimeMillis();
        switch (fault) {
            case KILL_PROCESSOR -> killAndStart(pauseInTransaction());
            case WIPE_PROCESSOR -> {
                Child processor = pauseInTransaction();
                processor.kill();
                awaitTakeover(processor);
                fleet.wipe(processor);
                processor.start();
            }
            case PAUSE_PROCESSOR -> {
                Child processor = pauseInTransaction();
                awaitTakeover(processor);
                processor.resume();
            }
            case KILL_WORKER -> killAndStart(anyOf(fleet.workers()));
            case KILL_MODEL -> killAndStart(fleet.model());
            case KILL_BROKER -> {
                Child processor = pauseInTransaction();
                fleet.broker().kill();
                processor.resume();
                fleet.broker().start();
            }
            case RESTART_BROKER -> {
                fleet.broker().stop();
                fleet.broker().start();
            }
            case SCALE_OUT -> {
                fleet.addProcessor();
                fleet.addWorker();
            }
            case SCALE_IN -> {
                fleet.remove(anyOf(fleet.processors()));
                fleet.remove(anyOf(fleet.workers()));
            }
        }
        awaitRecovery();
        return new Wait(struck, System.currentTimeMillis());
    }

    /** Until every process is back, every session takes events, and the workers have caught up. */
    void awaitRecovery() {
        fleet.awaitWhole();
        BooleanSupplier progress = load.progress();
        Callable<Boolean> answered = waitFor("the requests' offsets").until(fleet::requestsAnswered, found -> true);
        waitFor("every session to take an event").until(progress::getAsBoolean);
        waitFor("the workers to catch up").until(answered);
    }

    private static void killAndStart(Child child) {
        child.kill();
        child.start();
    }

    /** Freezes processors at random, for an instant each, until one is caught with output that it has not committed. */
    private Child pauseInTransaction() {
        return waitFor("an open transaction")
                .until(this::tryToCatch, caught -> !caught.isEmpty())
                .get(0);
    }

    private List<Child> tryToCatch() throws Exception {
        Child processor = anyOf(fleet.processors());
        struck = System.currentTimeMillis();
        processor.pause();
        boolean caught = false;
        try {
            boolean atFirstLook = fleet.hasUncommittedOutput(processor);
            // A commit that was on its way has time to arrive before the second look.
            caught = atFirstLook && fleet.hasUncommittedOutput(processor);
        } finally {
            if (!caught) {
                processor.resume();
            }
        }
        return caught ? List.of(processor) : List.of();
    }

    private void awaitTakeover(Child processor) {
        waitFor(processor.name() + " to be fenced").until(() -> fleet.isFenced(processor));
        waitFor("the others to take over").until(load.progress()::getAsBoolean);
    }

    private Child anyOf(List<Child> children) {
        return children.get(random.nextInt(children.size()));
    }

    private ConditionFactory waitFor(String what) {
        return Patience.waitFor(what, () -> {
            fleet.check();
            load.check();
        });
    }
}

package io.compactor.logs.play;

import io.compactor.logs.LogException;

/** The wait before another try. An interrupt ends the play. */
final class Pause {
    private Pause() {}

    static void of(long millis) {
        try {
            Thread.sleep(Math.max(0, millis));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LogException("the play was interrupted");
        }
    }
}

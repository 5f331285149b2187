package io.compactor.concurrent;

import java.util.concurrent.ThreadFactory;

/** Makes named threads that do not keep the JVM alive. */
public record Daemons(String name) implements ThreadFactory {
    @Override
    public Thread newThread(Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }
}

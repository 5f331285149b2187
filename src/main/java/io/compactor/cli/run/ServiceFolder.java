package io.compactor.cli.run;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.compactor.cli.run.agent.Invocation;
import java.io.IOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;

/**
 * What one shared service stores, and the locks by which it and its runs know of each other. The system releases the locks
 * of a process that is killed.
 */
final class ServiceFolder implements AutoCloseable {
    /** Each lock is one byte of the lock file. */
    enum Lock {
        /** Shared by the runs. A service that gets it has no run left, and keeps new ones waiting until it has ended. */
        RUNS(0),
        /** Held by the run that is looking for the service or starting it. */
        START(1),
        /** Held by the process that has the topics and the store open. */
        SERVICE(2);

        private final int position;

        Lock(int position) {
            this.position = position;
        }
    }

    private final Path path;
    private final FileChannel locks;

    /** A process opens a folder once: closing any channel of a file releases all its locks on that file. */
    ServiceFolder(Path path) throws IOException {
        this.path = path;
        Files.createDirectories(
                path.resolve("runs"),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        locks = FileChannel.open(path.resolve("locks"), CREATE, READ, WRITE);
    }

    /** Where the user's folders are. */
    static Path root(Invocation invocation) {
        return invocation.directory("XDG_STATE_HOME", ".local/state").resolve("compactor");
    }

    Path path() {
        return path;
    }

    Path log() {
        return path.resolve("service.log");
    }

    /** The part of the configuration that the inspector needs. */
    Path settings() {
        return path.resolve("settings.json");
    }

    /** Holds a {@link Ledger} for each run. */
    Path runs() {
        return path.resolve("runs");
    }

    FileLock lock(Lock lock, boolean shared) throws IOException {
        return locks.lock(lock.position, 1, shared);
    }

    /** Takes a lock, until this folder is closed, if no other process has it. */
    boolean take(Lock lock) throws IOException {
        return locks.tryLock(lock.position, 1, false) != null;
    }

    /** Whether another process has a lock. */
    boolean isHeld(Lock lock) throws IOException {
        try (FileLock probe = locks.tryLock(lock.position, 1, false)) {
            return probe == null;
        }
    }

    /** Where the service is ready. One that was killed leaves this behind. */
    Optional<URI> url() throws IOException {
        return read("url").map(URI::create);
    }

    /** The port that the service had last. */
    Optional<Integer> port() throws IOException {
        return read("port").map(Integer::valueOf);
    }

    void announce(URI url) throws IOException {
        write(path.resolve("port"), String.valueOf(url.getPort()));
        write(path.resolve("url"), url.toString());
    }

    void withdraw() throws IOException {
        Files.deleteIfExists(path.resolve("url"));
    }

    private Optional<String> read(String name) throws IOException {
        try {
            return Optional.of(Files.readString(path.resolve(name))).filter(text -> !text.isEmpty());
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    /** No reader sees half of the text. */
    void write(Path file, String text) throws IOException {
        Files.move(Files.writeString(path.resolve("writing"), text), file, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void close() throws IOException {
        locks.close();
    }
}

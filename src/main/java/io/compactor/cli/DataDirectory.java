package io.compactor.cli;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.compactor.Internal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.utils.Utils;

/** A directory that one process has to itself. The system releases the lock when the process dies. */
@Internal
public record DataDirectory(Path path, FileChannel lock, boolean isTemporary) implements AutoCloseable {

    /** Creates the directory if it is missing. */
    public static DataDirectory lock(Path path) {
        return open(path.toAbsolutePath().normalize(), false);
    }

    /** A new directory, which {@link #close} removes. */
    public static DataDirectory temporary() {
        try {
            return open(Files.createTempDirectory("compactor-"), true);
        } catch (IOException e) {
            throw new CommandFailure("cannot create a temporary directory: " + e.getMessage(), e);
        }
    }

    private static DataDirectory open(Path path, boolean temporary) {
        try {
            if (!Files.isDirectory(path)) {
                Files.createDirectories(path);
            }
            FileChannel lock = FileChannel.open(path.resolve("compactor.lock"), CREATE, WRITE);
            if (!acquire(lock)) {
                lock.close();
                throw new CommandFailure("the directory " + path + " is in use by another compactor");
            }
            return new DataDirectory(path, lock, temporary);
        } catch (IOException e) {
            throw new CommandFailure("cannot keep data in " + path + ": " + cause(e), e);
        }
    }

    private static boolean acquire(FileChannel lock) throws IOException {
        try {
            return lock.tryLock() != null;
        } catch (OverlappingFileLockException e) {
            return false;
        }
    }

    private static String cause(IOException e) {
        if (e instanceof AccessDeniedException) {
            return "permission denied";
        }
        if (e instanceof FileAlreadyExistsException) {
            return "it is not a directory";
        }
        return e instanceof FileSystemException failure && failure.getReason() != null
                ? failure.getReason()
                : e.toString();
    }

    @Override
    public void close() {
        try {
            lock.close();
            if (isTemporary) {
                Utils.delete(path.toFile());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

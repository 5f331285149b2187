package io.compactor.concurrent;

import io.compactor.Internal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A value that is loaded from files, and again once they have changed. A caller looks at the files at most once a
 * second, and compares their bytes, since Kubernetes replaces a secret by moving a link. Thread-safe.
 */
@Internal
public final class Reloading<T> implements Supplier<T> {
    private static final Logger LOG = LoggerFactory.getLogger(Reloading.class);
    private static final Duration PERIOD = Duration.ofSeconds(1);

    private final List<Path> files;
    private final Supplier<T> load;
    private final @Nullable T ifUnusable;
    private List<Optional<ByteBuffer>> contents;
    private volatile T value;
    private volatile long nextLook = System.nanoTime();

    private Reloading(List<Path> files, Supplier<T> load, @Nullable T ifUnusable) {
        this.files = files.stream().filter(Files::isRegularFile).toList(); // A pipe can be read only once.
        this.load = load;
        this.ifUnusable = ifUnusable;
        this.contents = read(this.files);
        this.value = load.get();
    }

    /**
     * Keeps the last value while the files are unusable, as when only one of a pair has been replaced. {@code load}
     * throws {@link IllegalArgumentException} for those, with a message that holds no secret, and so does this method.
     */
    public static <T> Reloading<T> keepingTheLast(List<Path> files, Supplier<T> load) {
        return new Reloading<>(files, load, null);
    }

    /** Likewise, but gives {@code ifUnusable} meanwhile. */
    public static <T> Reloading<T> orElse(T ifUnusable, List<Path> files, Supplier<T> load) {
        return new Reloading<>(files, load, ifUnusable);
    }

    @Override
    public T get() {
        if (!files.isEmpty() && System.nanoTime() - nextLook >= 0) {
            look();
        }
        return value;
    }

    private synchronized void look() {
        nextLook = System.nanoTime() + PERIOD.toNanos();
        List<Optional<ByteBuffer>> now = read(files);
        if (now.equals(contents)) {
            return;
        }
        contents = now;
        try {
            value = load.get();
            LOG.info("Read {} again", files);
        } catch (IllegalArgumentException e) {
            if (ifUnusable != null) {
                value = ifUnusable;
            }
            LOG.warn("{}; what was read before {}", e.getMessage(), ifUnusable != null ? "no longer counts" : "stays");
        }
    }

    private static List<Optional<ByteBuffer>> read(List<Path> files) {
        return files.stream().map(Reloading::read).toList();
    }

    private static Optional<ByteBuffer> read(Path file) {
        try {
            return Optional.of(ByteBuffer.wrap(Files.readAllBytes(file)));
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}

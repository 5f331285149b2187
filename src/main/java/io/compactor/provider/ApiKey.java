package io.compactor.provider;

import static io.compactor.records.SettingChecks.require;

import io.compactor.Internal;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where a provider's key comes from. No message here quotes it. */
public final class ApiKey {
    private static final int LONGEST = 32 * 1024;

    private ApiKey() {}

    /** Throws {@link IllegalArgumentException} unless at most one source is named, and properly. */
    @Internal
    public static void checkSettings(@Nullable String variable, @Nullable String file) {
        require(variable == null || file == null, "api_key_env and api_key_file exclude each other");
        require(
                variable == null || variable.matches("[A-Za-z_][A-Za-z0-9_]*"),
                "api_key_env must be the name of an environment variable, not the key");
    }

    /**
     * Gives the key, or an empty string if none is configured. A file is read for each call, so that a rotated secret
     * needs no restart. Both this and the supplier throw {@link IllegalArgumentException} if the key is unusable.
     */
    public static Supplier<String> source(
            @Nullable String variable, @Nullable String file, Map<String, String> environment) {
        if (variable != null) {
            String key = checked(environment.getOrDefault(variable, ""), "api_key_env: the variable " + variable);
            return () -> key;
        }
        if (file == null) {
            return () -> "";
        }
        read(file);
        return () -> read(file);
    }

    private static String read(String file) {
        try (InputStream in = Files.newInputStream(Path.of(file))) {
            return checked(Json.text(in.readNBytes(LONGEST)), "api_key_file: " + file);
        } catch (IOException e) {
            throw new IllegalArgumentException("api_key_file: " + file + " cannot be read", e);
        }
    }

    private static String checked(String text, String where) {
        String key = text.strip();
        if (key.isEmpty()) {
            throw new IllegalArgumentException(where + " is missing or empty");
        }
        if (!key.chars().allMatch(c -> c >= ' ' && c <= '~')) {
            throw new IllegalArgumentException(where + " must hold one line of printable ASCII");
        }
        return key;
    }
}

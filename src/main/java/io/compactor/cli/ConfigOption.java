package io.compactor.cli;

import io.compactor.Internal;
import io.compactor.cli.config.Variables;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --config} flag that every command has. */
@Internal
public final class ConfigOption {
    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "Settings in YAML. COMPACTOR_* variables override them, and flags override both.")
    private @Nullable Path file;

    private final Map<String, Object> flags = new HashMap<>();

    /** Lets a flag override a key such as {@code http.port}. A null value stands for a flag that was not given. */
    public ConfigOption flag(String key, @Nullable Object value) {
        flags.compute(key, (same, earlier) -> value);
        return this;
    }

    /** Reads the settings, and sets up logging by them. */
    public Configuration load() {
        String named = System.getenv().getOrDefault(Variables.CONFIG_FILE, "");
        Path chosen = file != null || named.isEmpty() ? file : Path.of(named);
        Configuration configuration = Configuration.load(chosen, System.getenv(), flags);
        configuration.log().apply();
        return configuration;
    }
}

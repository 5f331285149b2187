package io.compactor.cli;

import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --config} flag that every command has. */
final class ConfigOption {
    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "Settings in YAML. COMPACTOR_* variables override them, and flags override both.")
    private @Nullable Path file;

    /** Reads the settings, and sets up logging by them. */
    Configuration load() {
        return load(Map.of());
    }

    /** {@code flags} maps keys such as {@code http.port} to their values. */
    Configuration load(Map<String, Object> flags) {
        String named = System.getenv().getOrDefault(Variables.CONFIG_FILE, "");
        Path chosen = file != null || named.isEmpty() ? file : Path.of(named);
        Configuration configuration = Configuration.load(chosen, System.getenv(), flags);
        configuration.log().apply();
        return configuration;
    }
}

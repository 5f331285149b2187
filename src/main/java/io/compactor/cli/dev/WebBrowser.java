package io.compactor.cli.dev;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.LoggerFactory;

/** The user's browser: the program that {@code BROWSER} names, or else the desktop's. */
public final class WebBrowser {
    private WebBrowser() {}

    /** Does nothing on a machine that has none, so the caller also prints the address. */
    public static void open(URI page) {
        List<String> command = new ArrayList<>(opener());
        command.add(page.toString());
        try {
            new ProcessBuilder(command)
                    .redirectOutput(Redirect.DISCARD)
                    .redirectError(Redirect.DISCARD)
                    .start();
        } catch (IOException e) {
            LoggerFactory.getLogger(WebBrowser.class).debug("No browser could be started", e);
        }
    }

    private static List<String> opener() {
        String chosen = System.getenv().getOrDefault("BROWSER", "");
        if (!chosen.isBlank()) {
            return List.of(chosen);
        }
        String system = System.getProperty("os.name");
        if (system.startsWith("Windows")) {
            return List.of("rundll32", "url.dll,FileProtocolHandler");
        }
        return List.of(system.startsWith("Mac") ? "open" : "xdg-open");
    }
}

package io.compactor.resilience;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.resilience.fleet.Child;
import io.compactor.testing.Needs;
import io.compactor.testing.StandInModel;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.tools.ToolProvider;
import org.opentest4j.TestAbortedException;

/** A client library from {@code clients/}, in a small server that makes each call that it gets through the library. */
record Library(String name, List<String> command) {
    private static final Path SERVERS = Path.of("src/test/resources/resilience").toAbsolutePath();
    private static final Path TOOLS = Path.of(
            System.getenv().getOrDefault("CI_TOOLS", System.getProperty("user.home") + "/.cache/compactor-tools"),
            "clients");

    /** Those that can run here. The others are left out with their reason, which fails in CI. */
    static List<Library> available(Path scratch) {
        List<Library> libraries = new ArrayList<>(List.of(java(scratch)));
        Path python = TOOLS.resolve("python/bin/python3");
        Path node = TOOLS.resolve("node/bin/node");
        try {
            Needs.that(
                    Files.isExecutable(python) && Files.isExecutable(node),
                    "the Python and the Node that .ci/install/clients installs");
            libraries.add(new Library("python", List.of("" + python, "-B", "" + SERVERS.resolve("library.py"))));
            libraries.add(new Library("typescript", List.of("" + node, "" + SERVERS.resolve("library.mjs"))));
        } catch (TestAbortedException missing) {
            System.out.println("The Python and TypeScript libraries are skipped: the test " + missing.getMessage());
        }
        return libraries;
    }

    private static Library java(Path scratch) {
        String classes = scratch.resolve("library").toString();
        String path = System.getProperty("java.class.path");
        String[] arguments = {
            "-proc:none",
            "-d",
            classes,
            "-cp",
            path,
            "-sourcepath",
            "clients/java/src/main/java",
            SERVERS.resolve("LibraryServer.java").toString()
        };
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments))
                .as("the status of javac")
                .isZero();
        return new Library("java", Child.leanJava(128, "-cp", classes + File.pathSeparator + path, "LibraryServer"));
    }

    Child start(int servicePort, StandInModel provider, Path logs) {
        int port = Child.freePort();
        Map<String, String> environment = Map.of(
                "HOME",
                logs.toAbsolutePath().toString(),
                "PYTHONPATH",
                Path.of("clients/python/src").toAbsolutePath().toString(),
                "PORT",
                "" + port,
                "COMPACTOR_URL",
                "http://127.0.0.1:" + servicePort,
                "PROVIDER_URL",
                provider.url().replace("/v1", ""));
        return new Child(name, port, logs, command, environment).start();
    }
}

package io.compactor.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.cli.Ports;
import io.compactor.testing.Program;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ArchiveIT {
    private static Archive archive;

    @TempDir
    Path elsewhere;

    @BeforeAll
    static void unpack(@TempDir Path directory) throws IOException {
        archive = Archive.unpackInto(directory);
    }

    @Test
    void replaysTheExampleThroughARelativeLinkWithNoCheckoutAndNoMaven() throws IOException {
        Path link = Files.createSymbolicLink(elsewhere.resolve("a link"), elsewhere.relativize(archive.launcher()));
        Files.copy(archive.home().resolve("examples/coding-session.jsonl"), elsewhere.resolve("my session.jsonl"));

        Program.Result replay =
                Program.run(elsewhere, archive.environment(), List.of(link, "replay", "my session.jsonl"));

        assertThat(replay.success()).contains("my session.jsonl", "contexts fit.");
        assertThat(archive.home().resolve("target")).doesNotExist();
    }

    @Test
    void holdsTheManualAndEveryLibraryThatTheJarNames() throws IOException {
        assertThat(archive.home().resolve("LICENSE")).content().contains("Apache License", "Version 2.0");
        assertThat(List.of("docs/operations.md", "schemas/event.schema.json", "helm/compactor/Chart.yaml"))
                .allSatisfy(file -> assertThat(archive.home().resolve(file)).hasSameBinaryContentAs(Path.of(file)));
        try (JarFile jar = new JarFile(archive.home().resolve("compactor.jar").toFile())) {
            String classPath = jar.getManifest().getMainAttributes().getValue("Class-Path");
            assertThat(classPath.split(" ", -1))
                    .allSatisfy(library ->
                            assertThat(archive.home().resolve(library)).isRegularFile());
        }
    }

    /** Kafka makes one by reflection. */
    public static final class VendorsLogin extends PlainLoginModule {
        @Override
        public boolean login() {
            throw new IllegalStateException("the vendor's login was asked");
        }
    }

    @Test
    void aKafkaLoginIsFoundAmongTheExtraJarsAndNamedIfItIsNot() throws IOException {
        Map<String, String> environment = new HashMap<>(archive.environment());
        environment.put("KAFKA_SECURITY_PROTOCOL", "SASL_PLAINTEXT");
        environment.put("KAFKA_SASL_MECHANISM", "PLAIN");
        environment.put("KAFKA_SASL_JAAS_CONFIG", VendorsLogin.class.getName() + " required;");
        List<Object> verify =
                List.of(archive.launcher(), "topics", "verify", "--bootstrap-servers=127.0.0.1:" + Ports.free());
        assertThat(Program.run(elsewhere, environment, verify).err()).contains("VendorsLogin", "`extra-jars`");

        String entry = VendorsLogin.class.getName().replace('.', '/') + ".class";
        Path folder = Files.createDirectory(elsewhere.resolve("my jars"));
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(folder.resolve("login.jar")));
                InputStream bytes = VendorsLogin.class.getResourceAsStream("/" + entry)) {
            jar.putNextEntry(new JarEntry(entry));
            bytes.transferTo(jar);
        }
        environment.put("COMPACTOR_EXTRA_JARS", folder.toString());

        assertThat(Program.run(elsewhere, environment, verify).err()).contains("the vendor's login was asked");
    }

    @Test
    void copiedLauncherSaysWhatIsMissing() throws IOException {
        Path copy = Files.copy(archive.launcher(), elsewhere.resolve("compactor"), StandardCopyOption.COPY_ATTRIBUTES);

        Program.Result result = Program.run(elsewhere, archive.environment(), List.of(copy, "--version"));

        assertThat(result.exitCode()).isOne();
        assertThat(result.err()).contains("compactor.jar is missing");
    }
}

package io.compactor;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class LayersTest {
    /** From top to bottom. */
    private static final List<List<String>> LAYERS = List.of(
            List.of("cli"),
            List.of("proxy"),
            List.of("http", "gateway", "worker", "logs"),
            List.of("history"),
            List.of("client"),
            List.of("topology", "provider"),
            List.of("session"),
            List.of("summary"),
            List.of("records"),
            List.of("transcript", "concurrent"));

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.compactor");

    @Test
    void importsRunDownwardsAndNeverSideways() {
        for (int layer = 0; layer < LAYERS.size(); layer++) {
            for (String name : LAYERS.get(layer)) {
                String[] forbidden = LAYERS.subList(0, layer + 1).stream()
                        .flatMap(List::stream)
                        .filter(other -> !other.equals(name))
                        .map(LayersTest::tree)
                        .toArray(String[]::new);
                noClasses()
                        .that()
                        .resideInAPackage(tree(name))
                        .should()
                        .dependOnClassesThat()
                        .resideInAnyPackage(forbidden)
                        .allowEmptyShould(true)
                        .check(CLASSES);
            }
        }
    }

    @Test
    void everyClassBelongsToALayer() {
        String[] all =
                LAYERS.stream().flatMap(List::stream).map(LayersTest::tree).toArray(String[]::new);
        noClasses()
                .that()
                .doNotBelongToAnyOf(Internal.class)
                .and()
                .doNotHaveSimpleName("package-info")
                .should()
                .resideOutsideOfPackages(all)
                .check(CLASSES);
    }

    @Test
    void theStateMachineKnowsNoKafkaNoNetworkAndNoClock() {
        noClasses()
                .that()
                .resideInAnyPackage(tree("session"), tree("records"), tree("transcript"))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.kafka..", "java.net.http..", "java.nio.file..", "org.slf4j..")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(Instant.class, "now")
                .check(CLASSES);
    }

    @Test
    void theTopologysPartsImportDownwardsToo() {
        List<String> parts = List.of("topology.metrics", "topology.routing", "topology.store", "topology.internals");
        for (int part = 1; part < parts.size(); part++) {
            noClasses()
                    .that()
                    .resideInAPackage(tree(parts.get(part)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(parts.subList(0, part).stream()
                            .map(LayersTest::tree)
                            .toArray(String[]::new))
                    .check(CLASSES);
        }
    }

    @Test
    void onlyOnePackageRestsOnKafkasInternals() {
        noClasses()
                .that()
                .resideOutsideOfPackage(tree("topology.internals"))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.apache.kafka..internals..",
                        "org.apache.kafka.metadata..",
                        "org.apache.kafka.server..",
                        "kafka..",
                        "scala..")
                .check(CLASSES);
    }

    @Test
    void onlyCommandsKnowTheCommandLine() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.compactor.cli", tree("cli.dev"), "io.compactor.cli.run")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("picocli..", tree("cli.dev"))
                .check(CLASSES);
    }

    @Test
    void aDialectSendsNothingItself() {
        noClasses()
                .that()
                .resideInAPackage(tree("provider.dialect"))
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(HttpClient.class, HttpRequest.class)
                .check(CLASSES);
    }

    @Test
    void everyPackageSaysWhatItIsFor() {
        assertThat(sourcesByPackage().keySet())
                .isNotEmpty()
                .allSatisfy(name -> assertThat(folder(name).resolve("package-info.java"))
                        .content()
                        .startsWith("/**"));
    }

    @Test
    void noPackageHasMoreThanTwentyFiles() {
        assertThat(sourcesByPackage().entrySet().stream()
                        .filter(files -> files.getValue().size() > 20)
                        .map(files ->
                                files.getKey() + " has " + files.getValue().size()))
                .isEmpty();
    }

    @Test
    void onlyDeprecatedCodeUsesADeprecatedType() {
        assertThat(CLASSES.stream()
                        .filter(LayersTest::isDeprecated)
                        .flatMap(type -> type.getDirectDependenciesToSelf().stream())
                        .filter(use -> !isDeprecated(use.getOriginClass()) && !isInADeprecatedMember(use))
                        .map(Dependency::getDescription))
                .isEmpty();
    }

    private static boolean isDeprecated(JavaClass type) {
        return type.isAnnotatedWith(Deprecated.class)
                || type.getEnclosingClass().filter(LayersTest::isDeprecated).isPresent();
    }

    private static boolean isInADeprecatedMember(Dependency use) {
        return use.getOriginClass().getMembers().stream()
                .filter(member -> member.isAnnotatedWith(Deprecated.class))
                .anyMatch(member -> use.getDescription().startsWith(member.getDescription()));
    }

    /** The types that have a source file of their own and are not deprecated. Generated types have none. */
    private static Map<String, List<String>> sourcesByPackage() {
        return CLASSES.stream()
                .filter(type -> type.isTopLevelClass() && !isDeprecated(type))
                .filter(type -> !type.getSimpleName().equals("package-info"))
                .filter(type -> Files.exists(folder(type.getPackageName()).resolve(type.getSimpleName() + ".java")))
                .collect(Collectors.groupingBy(
                        JavaClass::getPackageName, Collectors.mapping(JavaClass::getSimpleName, Collectors.toList())));
    }

    private static Path folder(String packageName) {
        return Path.of("src/main/java", packageName.replace('.', '/'));
    }

    private static String tree(String name) {
        return "io.compactor." + name + "..";
    }
}

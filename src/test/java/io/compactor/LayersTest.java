package io.compactor;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class LayersTest {
    /** From top to bottom. */
    private static final List<List<String>> LAYERS = List.of(
            List.of("cli"),
            List.of("http", "gateway", "worker", "logs"),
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

    private static String tree(String name) {
        return "io.compactor." + name + "..";
    }
}

package io.compactor.session;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.type;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.compactor.session.state.Header;
import io.compactor.session.state.StoredLog;
import io.compactor.session.store.Changes;
import io.compactor.session.store.Keys;
import java.util.List;
import org.junit.jupiter.api.Test;

class SessionLayersTest {
    /** From top to bottom. */
    private static final List<String> LAYERS =
            List.of("machine", "copy", "query", "match", "rounds", "plan", "state", "store");

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.compactor");

    @Test
    void importsRunDownwards() {
        for (int layer = 1; layer < LAYERS.size(); layer++) {
            String[] above = LAYERS.subList(0, layer).stream()
                    .map(SessionLayersTest::tree)
                    .toArray(String[]::new);
            noClasses()
                    .that()
                    .resideInAPackage(tree(LAYERS.get(layer)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(above)
                    .check(CLASSES);
        }
    }

    /** A {@code ListLog} has a header of its own, which belongs to no session and is never stored. */
    @Test
    void oneClassChangesASessionsHeader() {
        noClasses()
                .that()
                .haveNameNotMatching(".*[.](machine[.]Session|plan[.]ListLog)")
                .should()
                .callMethodWhere(target(owner(type(Header.class))).and(target(nameMatching("with|encode"))))
                .check(CLASSES);
    }

    @Test
    void planningKnowsNoStore() {
        noClasses()
                .that()
                .resideInAnyPackage(tree("plan"), tree("rounds"))
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Store.class, StoreReader.class, StoredLog.class, Changes.class, Keys.class)
                .check(CLASSES);
    }

    private static String tree(String name) {
        return "io.compactor.session." + name + "..";
    }
}

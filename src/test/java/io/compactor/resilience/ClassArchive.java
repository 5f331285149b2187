package io.compactor.resilience;

import io.compactor.resilience.fleet.Child;
import io.compactor.resilience.fleet.Fleet;
import io.compactor.resilience.fleet.Patience;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The classes that a fleet loads, in an archive that halves the time in which its processes start. */
final class ClassArchive {
    private ClassArchive() {}

    /** Runs a small fleet to learn the classes, and returns the JVM option that maps them. */
    static String build(Path data, Path logs) throws Exception {
        Files.createDirectories(data);
        Files.createDirectories(logs);
        try (Fleet fleet = new Fleet(data, logs, 0, "-XX:DumpLoadedClassList=" + data.resolve("%p.classes"))) {
            fleet.startInstances(Child.JAR, 1);
            try (Load load = new Load(fleet, 0, 50)) {
                Patience.waitFor("a summary", fleet::check).until(fleet.cluster()::hasResults);
                load.finish();
            }
        }
        Set<String> classes = new LinkedHashSet<>();
        try (Stream<Path> files = Files.list(data)) {
            for (Path list :
                    files.filter(file -> file.toString().endsWith(".classes")).toList()) {
                classes.addAll(wholeLines(list));
            }
        }
        Path list = Files.write(data.resolve("all"), classes);
        String option = "-XX:SharedArchiveFile=" + data.resolve("classes.jsa");
        List<String> dump =
                Child.leanJava(512, "-Xshare:dump", "-XX:SharedClassListFile=" + list, option, "-cp", "" + Child.JAR);
        try (Child archiver = new Child("archiver", 0, logs, dump, Map.of())) {
            if (archiver.start().awaitExit() != 0) {
                throw new IOException("the classes were not archived: see " + logs);
            }
        }
        return option;
    }

    /** A killed JVM may leave half a line, and each JVM numbers its classes in its own way. */
    private static List<String> wholeLines(Path list) throws IOException {
        List<String> lines = Files.readAllLines(list);
        return lines.subList(0, lines.size() - 1).stream()
                .filter(line -> !line.contains(" source: "))
                .map(line -> line.replaceFirst(" id: .*", ""))
                .toList();
    }
}

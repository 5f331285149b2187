package io.compactor.summary;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.summary.References.Kind;
import io.compactor.summary.References.Reference;
import io.compactor.transcript.Tokens;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReferencesTest {
    private final History history = new History();

    private References found() {
        return References.NONE.with(history.take(), List.of(), 1_000);
    }

    private static List<String> names(References references, Kind kind) {
        return references.ranked().stream()
                .filter(any -> any.kind() == kind)
                .map(Reference::name)
                .toList();
    }

    private static String listing(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> prefix + i).collect(Collectors.joining(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            FILE   | src/app/main.py           | It fails in ./src/app/main.py:12.
            FILE   | config.yaml               | 请检查config.yaml文件
            FILE   | docs/가이드.md            | docs/가이드.md를 읽어
            FILE   | C:\\repo\\new\\App.cs     | see C:\\repo\\new\\App.cs
            FILE   | Dockerfile                | the Dockerfile is old
            SYMBOL | parseHeader               | call this.parseHeader(x) first
            SYMBOL | MAX_RETRIES               | {"out":"first\\nMAX_RETRIES = 3"}
            SYMBOL | fix-login                 | on branch `fix-login`
            ID     | 9fceb02                   | commit 9fceb02 broke it
            ID     | OPS-1234                  | see OPS-1234.
            ID     | #481                      | fixed by #481
            URL    | https://example.com/a?b=1 | (see https://example.com/a?b=1).
            """)
    void aNameIsKnownByItsShape(Kind kind, String name, String text) {
        history.user(text);

        assertThat(names(found(), kind)).containsExactly(name);
    }

    @Test
    void proseMethodCallsAndBase64HoldNoNames() {
        byte[] noise = new byte[300_000];
        new Random(1).nextBytes(noise);
        history.user("Well, that is a long-standing and/or minor issue, e.g. in res.json() since 2024.")
                .result(Base64.getEncoder().encodeToString(noise));

        assertThat(found().render(1_000)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '¦', quoteCharacter = '^', textBlock = """
            cat a.py | head -n 5 > b.txt 2>&1                ¦ a.py   ¦ b.txt
            sed -n '1,20p' a.py && sed -i 's/x.py/y.py/' b.py ¦ a.py   ¦ b.py
            cat <<'EOF' >b.py\\nrm c.py > d.py\\nEOF\\nnl a.py ¦ a.py   ¦ b.py
            tail "a b.py"; git rm b.py # cat c.py            ¦ a b.py ¦ b.py
            echo 'x > c.py' | tee -a b.py <a.py 2>/dev/null  ¦ a.py   ¦ b.py
            head a.py *.md $F.py; cp c.py b.py; python d.py  ¦ a.py   ¦ b.py
            """)
    void aShellCommandNamesWhatItReadAndChanged(String command, String read, String changed) {
        history.shell(command.replace("\\n", "\n"));

        References found = found();

        assertThat(names(found, Kind.FILE_READ)).containsExactly(read);
        assertThat(names(found, Kind.FILE_CHANGED)).containsExactly(changed);
    }

    @Test
    void toolsPatchesAndScriptsNameWhatTheyReadAndChanged() {
        history.call("Read", Map.of("file_path", "r1.py"))
                .call("str_replace_editor", Map.of("command", "view", "path", "r2.py"))
                .call("shell", Map.of("command", List.of("bash", "-lc", "cat r3.py")))
                .call("exec", "await tools.exec_command({cmd:\"cat \\\"r4.py\\\"\"})")
                .call("MultiEdit", Map.of("filePath", "w1.py"))
                .call("apply_patch", "*** Begin Patch\n*** Update File: w2.py\n@@\n*** Add File: w3.py\n*** End Patch")
                .call("exec", "await tools.apply_patch(\"*** Begin Patch\\n*** Delete File: w4.py\\n*** End Patch\")")
                .shell("git apply <<EOF\n--- a/w5.py\n+++ b/w5.py\nEOF")
                .assistant("Next:\n```bash\ntouch w6.py\n```")
                .user("<returncode>0</returncode>");

        References found = found();

        assertThat(names(found, Kind.FILE_READ)).containsExactlyInAnyOrder("r1.py", "r2.py", "r3.py", "r4.py");
        assertThat(names(found, Kind.FILE_CHANGED))
                .containsExactlyInAnyOrder("w1.py", "w2.py", "w3.py", "w4.py", "w5.py", "w6.py");
    }

    @Test
    void aFailedEditASuggestionAndAPrintedPatchChangeNothing() {
        history.call("edit", Map.of("path", "a.py"))
                .error("no match")
                .shell("git diff")
                .result("+++ b/b.py\n*** Update File: b.py")
                .assistant("You could run:\n```bash\nrm c.py\n```")
                .user("No.");

        assertThat(found().render(100)).startsWith("Other files: ").contains("a.py", "b.py", "c.py");
    }

    @Test
    void aChangedFileOutlivesManyGenerationsOfOtherNames() {
        history.call("write", Map.of("path", "billing/rounding_rules.py")).result("ok");
        References references = References.NONE;
        for (int generation = 0; generation < 30; generation++) {
            history.assistant(listing("name_" + generation + "x", 300));
            references = references.with(history.take(), List.of(), 200);
        }

        assertThat(references.render(200)).startsWith("Files changed: billing/rounding_rules.py\n");
    }

    @Test
    void useRanksAboveSightAndRecentAboveOld() {
        history.result("shown_old")
                .result(listing("listed_", 200))
                .result("shown_new")
                .shell("grep acted_on");

        assertThat(names(found(), Kind.SYMBOL)).startsWith("acted_on", "shown_new", "shown_old");
    }

    @Test
    void aNameThatTheTailShowsGivesWay() {
        List<Passage> hidden = history.user("first_name other_name").take();

        References references =
                References.NONE.with(hidden, history.user("first_name").take(), 100);

        assertThat(names(references, Kind.SYMBOL)).containsExactly("other_name", "first_name");
    }

    @Test
    void aFileIsListedOnceAndALongDirectoryIsShared() {
        history.user("Look at handler.go and api/handler.go")
                .call("read", Map.of("path", "/home/dev/project/api/handler.go"))
                .call("read", Map.of("path", "/home/dev/project/api/routes.go"))
                .call("write", Map.of("path", "my notes.txt"));

        assertThat(found().render(100)).isEqualTo("""
                Files changed: "my notes.txt"
                Files read: /home/dev/project/api/{routes.go handler.go}""");
    }

    @Test
    void pathsShareDirectoriesAtEveryDepthButTheLastChangedAreWhole() {
        List<String> paths = IntStream.range(0, 12)
                .mapToObj(i -> "/home/dev/project/" + (i % 2 == 0 ? "frontend/" : "backend/") + "f" + i + ".go")
                .toList();
        paths.forEach(path -> history.call("write", Map.of("path", path)));

        String text = found().render(300);

        assertThat(text)
                .contains(paths.subList(7, 12))
                .endsWith(
                        "/home/dev/project/{frontend/{f6.go f4.go f2.go f0.go} backend/f5.go backend/f3.go backend/f1.go}");
        assertThat(names(References.parse(text), Kind.FILE_CHANGED)).containsExactlyInAnyOrderElementsOf(paths);
    }

    @Test
    void timestampsColourCodesAndNamesThatAreShownAnywayTakeNoRoom() {
        history.result("10:15:02.9202900Z \\u001b[31mERROR in 1500ms: first_name other_name");

        assertThat(found().render(100, List.of("Rename first_name."))).isEqualTo("Symbols: other_name");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"a", "a_b/", "-", "\\", "#1", "http://", "cmd:\"", "<<", "cat x.py;", "*** Add File: ", "é語", " "
            })
    void aMegabyteOfJunkLeavesLittle(String piece) {
        String junk = piece.repeat(1_000_000 / piece.length());
        history.user(junk).shell(junk).call("apply_patch", junk).result(junk);
        List<Passage> passages = history.take();

        assertThat(References.NONE.with(passages, List.of(), 4_000).ranked()).hasSizeLessThan(10);
        assertThat(Digest.of("", passages, 4_000)).hasSizeLessThan(4_000);
    }

    @Test
    void whatIsStoredIsBoundedWhateverTheBudget() {
        for (int i = 0; i < 20; i++) {
            history.result(listing("a_long_generated_name_" + i + "_", 1_500));
        }
        List<Passage> passages = history.take();

        List<Reference> stored =
                References.NONE.with(passages, List.of(), 100_000_000).ranked();

        assertThat(stored.stream()
                        .mapToInt(any -> any.name().getBytes(UTF_8).length + 16)
                        .sum())
                .isBetween(90_000, 100_000);
        assertThat(References.NONE.with(passages, List.of(), 0)).isEqualTo(References.NONE);
    }

    @Test
    void anyListFitsItsBudgetAndNoTextForgesAnEntry() {
        for (int seed = 0; seed < 300; seed++) {
            Random random = new Random(seed);
            List<Passage> passages = history.random(random).take();
            int budget = random.nextInt(300);
            References references = References.NONE.with(passages, List.of(), budget);

            String text = references.render(budget);

            assertThat(Tokens.of(text)).as("seed %d", seed).isLessThanOrEqualTo(budget);
            assertThat(References.NONE.with(passages, List.of(), budget)).isEqualTo(references);
            assertThat(text.lines().map(line -> line.substring(0, line.indexOf(':'))))
                    .doesNotHaveDuplicates();
            References read = References.parse("Some prose.\n" + text + "\nMore prose.");
            for (Kind kind : Kind.values()) {
                assertThat(names(references, kind)).as("seed %d", seed).containsAll(names(read, kind));
            }
            assertThat(read.ranked().isEmpty()).as("seed %d", seed).isEqualTo(text.isEmpty());
        }
    }

    @Test
    void aListThatIsReadBackRendersTheSameNames() {
        history.call("write", Map.of("path", "notes/TO DO"))
                .shell("cat /home/dev/project/api/a.go /home/dev/project/api/b.go")
                .user("parseHeader broke in 9fceb02, see https://example.com/x and c.py");
        References references = found();

        References read = References.parse(references.render(1_000));

        for (Kind kind : Kind.values()) {
            assertThat(names(read, kind)).isNotEmpty().containsExactlyInAnyOrderElementsOf(names(references, kind));
        }
    }
}

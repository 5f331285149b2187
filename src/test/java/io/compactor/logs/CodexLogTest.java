package io.compactor.logs;

import static io.compactor.logs.Logs.outline;
import static io.compactor.logs.Logs.read;
import static io.compactor.logs.Logs.reported;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CodexLogTest {
    private static final String META = line("session_meta", "'id':'s-1','base_instructions':{'text':'Be brief.'}");

    @Test
    void usageAfterTheOutputsBelongsToTheCallBefore() {
        Recording log = read(
                META,
                user("go"),
                call("a"),
                call("b"),
                output("a"),
                output("b"),
                usage(10),
                usage(10),
                META,
                call("c"),
                output("c"),
                usage(20));

        assertThat(outline(log)).containsExactly("go", ">a | >b | <a | <b", ">c | <c");
        assertThat(reported(log)).containsExactly(0L, 10L, 20L);
        assertThat(log.steps())
                .map(step -> step.event().path("system").asText())
                .containsExactly("Be brief.", "", "");
    }

    @Test
    void usageBeforeTheItemsBelongsToTheCallAfter() {
        Recording log = read(
                user("go"),
                line("response_item", "'type':'ghost_snapshot'"),
                line("event_msg", "'type':'token_count','info':null"),
                usage(10),
                call("a"),
                output("a"),
                usage(10),
                usage(20),
                call("b"),
                output("b"));

        assertThat(outline(log)).containsExactly("go", ">a | <a", ">b | <b");
        assertThat(reported(log)).containsExactly(0L, 10L, 20L);
    }

    @Test
    void ownCompactionIsSkippedUnlessItOpensTheFile() {
        String compacted =
                line("compacted", "'replacement_history':[{'type':'message','role':'user','content':'old'}]");
        Recording log = read(user("go"), call("a"), output("a"), usage(90), compacted, call("b"), usage(20));

        assertThat(outline(log)).containsExactly("go", ">a | <a", ">b");
        assertThat(reported(log)).containsExactly(0L, 90L, 0L);
        assertThat(outline(read(compacted, call("b")))).containsExactly("old", ">b");
    }

    @Test
    void rollbackRewindsToBeforeItsRequests() {
        String rollback = line("event_msg", "'type':'thread_rolled_back','num_turns':1");
        Recording log = read(user("one"), call("a"), output("a"), user("two"), call("b"), rollback, user("three"));

        assertThat(outline(log)).containsExactly("one", ">a | <a | two", ">b", "to 3: three");
    }

    @Test
    void firstVersionsHaveBareItems() {
        Recording log = read(
                "{'id':'s-0','timestamp':'2025-06-01T10:00:00Z','instructions':null}",
                "{'record_type':'state'}",
                "{'type':'message','role':'user','content':[{'type':'input_text','text':'go'}]}",
                "{'type':'function_call','call_id':'a','name':'shell','arguments':'{}'}",
                "{'type':'function_call_output','call_id':'a','output':{'content':'ok','success':true}}");

        assertThat(outline(log)).containsExactly("go", ">a | <a");
        assertThat(log.steps().get(1).event().at("/items/1/output").asText()).isEqualTo("ok");
        assertThat(log.sessionId()).isEqualTo("s-0");
    }

    @Test
    void rollbackCountsRequestsThatAreAnnouncedAsCompletedItems() {
        String completed = line("event_msg", "'type':'item_completed','item':{'type':'UserMessage'}");
        String paginated = line("response_item", "'type':'message','role':'user','content':'two'");
        String rollback = line("event_msg", "'type':'thread_rolled_back','num_turns':2");
        Recording log = read(user("one"), paginated, completed, user("three"), completed, rollback, user("four"));

        assertThat(outline(log)).containsExactly("one | two | three", "to 1: four");
    }

    @Test
    void paginatedRolloutContinuesWhatItKeepsOfEarlierFiles(@TempDir Path home) throws IOException {
        Path first = save(home.resolve("archived_sessions/rollout-a.jsonl.zst"), META, user("one"), user("undone"));
        save(home.resolve("sessions/2026/01/01/rollout-a_b.jsonl"), continues("a", 3), user("two"), user("undone"));
        Path last = save(home.resolve("sessions/2026/01/02/rollout-c.jsonl"), continues("b", 6), user("three"));

        LogFile whole = LogFile.read(last);
        assertThat(outline(whole.recordings().get(0))).containsExactly("one | two | three");
        assertThat(whole.recordings().get(0).sessionId()).isEqualTo("after-b");
        assertThat(whole.warnings()).isEmpty();

        Files.delete(first);
        LogFile partial = LogFile.read(last);
        assertThat(outline(partial.recordings().get(0))).containsExactly("two | three");
        assertThat(partial.warnings()).singleElement().asString().contains("`history_base` names was not found");
    }

    private static String continues(String id, int end) {
        return line(
                "session_meta",
                "'id':'after-%s','history_base':{'thread_id':'%s','end_ordinal_exclusive':%d}".formatted(id, id, end));
    }

    private static Path save(Path path, String... lines) throws IOException {
        byte[] text = String.join("\n", lines).replace('\'', '"').getBytes(UTF_8);
        Files.createDirectories(path.getParent());
        return Files.write(path, path.toString().endsWith(".zst") ? Zstd.compress(text) : text);
    }

    private static String line(String type, String payload) {
        return "{'type':'" + type + "','payload':{" + payload + "}}";
    }

    private static String user(String text) {
        return line("response_item", "'type':'message','role':'user','content':'" + text + "'") + "\n"
                + line("event_msg", "'type':'user_message','message':'" + text + "'");
    }

    private static String call(String id) {
        return line("response_item", "'type':'function_call','name':'shell','arguments':'{}','call_id':'" + id + "'");
    }

    private static String output(String id) {
        return line("response_item", "'type':'function_call_output','output':'ok','call_id':'" + id + "'");
    }

    private static String usage(int input) {
        return line("event_msg", "'type':'token_count','info':{'last_token_usage':{'input_tokens':" + input + "}}");
    }
}

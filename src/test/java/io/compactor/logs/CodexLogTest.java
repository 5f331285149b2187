package io.compactor.logs;

import static io.compactor.logs.Logs.outline;
import static io.compactor.logs.Logs.read;
import static io.compactor.logs.Logs.reported;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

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

package io.compactor.logs;

import static io.compactor.logs.Logs.outline;
import static io.compactor.logs.Logs.read;
import static io.compactor.logs.Logs.reported;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ClaudeCodeLogTest {
    @Test
    void parallelCallsAndProgressNotesAreOneTurnAndNoBranch() {
        Recording log = read(
                "{'type':'summary','summary':'A title'}",
                user("a", "", "'go'"),
                assistant("b", "a", "m1", call("t1"), 100, 1),
                line("progress", "p", "b", "'data':{'message':{'type':'assistant'}}"),
                user("c", "b", result("t1")),
                assistant("d", "b", "m1", call("t2"), 100, 40),
                assistant("e", "d", "m1", call("t3"), 100, 2),
                user("f", "e", result("t3")),
                user("g", "d", result("t2")),
                "{'type':'a-type-of-next-year'}",
                assistant("h", "p", "m2", text("done"), 200, 1));

        assertThat(outline(log)).containsExactly("go", ">t1 >t2 >t3 | <t1 <t3 <t2", "done");
        assertThat(reported(log)).containsExactly(0L, 100L, 200L);
        assertThat(log.steps().get(1).event().at("/usage/output_tokens").asInt())
                .isEqualTo(40);
        assertThat(log.sessionId()).isEqualTo("s-1");
    }

    @Test
    void promptQueuedDuringATurnPlaysOnceAfterTheResults() {
        String queued = line("attachment", "q", "c", "'attachment':{'type':'queued_command','prompt':'and lint'}");
        Recording log = read(
                user("a", "", "'go'"),
                assistant("b", "a", "m1", call("t1"), 10, 1),
                "{'type':'queue-operation','operation':'enqueue','content':'and lint'}",
                user("c", "b", result("t1")),
                queued,
                line(
                        "attachment",
                        "r",
                        "q",
                        "'attachment':{'type':'queued_command','prompt':[{'type':'text','text':'twice'}]}"),
                assistant("d", "r", "m2", text("done"), 20, 1),
                queued);

        assertThat(outline(log)).containsExactly("go", ">t1 | <t1 | and lint | twice", "done");
    }

    @Test
    void editedPromptRewindsAndAnEarlierBranchCanBeResumed() {
        Recording log = read(
                user("a", "", "'one'"),
                assistant("b", "a", "m1", text("1"), 10, 1),
                line("system", "s", "b", "'subtype':'turn_duration'"),
                user("c", "s", "'two'"),
                assistant("d", "c", "m2", text("2"), 20, 1),
                user("e", "s", "'other'"),
                user("f", "d", "'back'"),
                user("g", "", "'afresh'"));

        assertThat(outline(log)).containsExactly("one", "1 | two", "2", "to 2: other", "to 4: back", "to 0: afresh");
    }

    @Test
    void ownCompactionIsSkippedAndLaterUsageWithIt() {
        Recording log = read(
                user("a", "", "'go'"),
                assistant("b", "a", "m1", text("1"), 900, 1),
                line("system", "c", "", "'subtype':'compact_boundary','logicalParentUuid':'absent'"),
                line("user", "d", "c", "'isCompactSummary':true,'message':{'content':'so far'}"),
                user("e", "d", "'more'"),
                assistant("f", "e", "m2", text("2"), 50, 1));

        assertThat(outline(log)).containsExactly("go", "1 | more", "2");
        assertThat(reported(log)).containsExactly(0L, 900L, 0L);
    }

    @Test
    void summaryThatOpensAFileIsItsOnlyHistoryAndStays() {
        Recording log = read(
                line("system", "c", "", "'subtype':'compact_boundary'"),
                line("user", "d", "c", "'isCompactSummary':true,'message':{'content':'so far'}"),
                assistant("f", "d", "m2", text("2"), 50, 1));

        assertThat(outline(log)).containsExactly("so far", "2");
        assertThat(reported(log)).containsExactly(0L, 50L);
    }

    @Test
    void subagentsAreLeftOutOfAMainFileAndPlayInTheirOwn() {
        String subagent = line("user", "x", "", "'isSidechain':true,'message':{'content':'search'}");

        assertThat(outline(read(user("a", "", "'go'"), subagent))).containsExactly("go");
        assertThat(outline(read(subagent))).containsExactly("search");
    }

    @Test
    void noticeBetweenResultsDoesNotPartThemFromTheirCalls() {
        Recording log = read(
                user("a", "", "'go'"),
                assistant("b", "a", "m1", call("t1") + "," + call("t2"), 10, 1),
                line("user", "c", "b", "'isMeta':true,'message':{'content':'skill text'}"),
                user("d", "b", result("t1")),
                user("e", "b", result("t2")));

        assertThat(outline(log)).containsExactly("go", ">t1 >t2 | <t1 <t2 skill text");
    }

    @Test
    void repeatedLinesErrorNoticesAndBlankMessagesAreLeftOut() {
        Recording log = read(
                user("a", "", "'go'"),
                line("assistant", "b", "a", "'isApiErrorMessage':true,'message':{'content':'API Error'}"),
                user("a", "", "'go'"),
                user("c", "b", "' '"),
                line("assistant", "d", "c", "'message':{'model':'<synthetic>','content':'No response requested.'}"));

        assertThat(outline(log)).containsExactly("go", "No response requested.");
        assertThat(log.steps().get(1).event().has("model")).isFalse();
    }

    @Test
    void responsesWithRedactedIdsStayApart() {
        Recording log = read(
                user("a", "", "'go'"),
                assistant("b", "a", "REDACTED", call("t"), 10, 1),
                user("c", "b", result("t")),
                assistant("d", "c", "REDACTED", text("done"), 20, 1));

        assertThat(outline(log)).containsExactly("go", ">t | <t", "done");
    }

    @Test
    void streamedOutputHasNoTreeAndPlaysInOrder() {
        Recording log = read(
                "{'type':'system','subtype':'init','session_id':'s'}",
                "{'type':'assistant','message':{'id':'m1','content':[" + call("t") + "]},'parent_tool_use_id':null}",
                "{'type':'user','message':{'content':'inner'},'parent_tool_use_id':'t'}",
                "{'type':'user','message':{'content':" + result("t") + "}}",
                "{'type':'result','result':'done'}");

        assertThat(outline(log)).containsExactly(">t | <t");
    }

    private static String line(String type, String uuid, String parent, String rest) {
        return "{'type':'%s','sessionId':'s-1','uuid':'%s','parentUuid':%s,%s}"
                .formatted(type, uuid, parent.isEmpty() ? "null" : "'" + parent + "'", rest);
    }

    private static String user(String uuid, String parent, String content) {
        return line("user", uuid, parent, "'message':{'role':'user','content':" + content + "}");
    }

    private static String assistant(String uuid, String parent, String id, String blocks, int input, int output) {
        String message = "'message':{'id':'%s','content':[%s],'usage':{'input_tokens':%d,'output_tokens':%d}}"
                .formatted(id, blocks, input, output);
        return line("assistant", uuid, parent, message);
    }

    private static String text(String text) {
        return "{'type':'text','text':'" + text + "'}";
    }

    private static String call(String id) {
        return "{'type':'tool_use','id':'" + id + "','name':'Read','input':{}}";
    }

    private static String result(String id) {
        return "[{'type':'tool_result','tool_use_id':'" + id + "','content':'ok'}]";
    }
}

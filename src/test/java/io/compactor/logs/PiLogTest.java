package io.compactor.logs;

import static io.compactor.logs.Logs.outline;
import static io.compactor.logs.Logs.read;
import static io.compactor.logs.Logs.reported;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PiLogTest {
    private static final String HEADER = "{'type':'session','id':'s-1'}";

    @Test
    void linearLogBecomesAnthropicMessagesWithoutItsCompaction() {
        Recording log = read(
                HEADER + message("", user("go")),
                message("", assistant("{'type':'toolCall','id':'c1|fc_1','name':'ls','arguments':{}}", 5)),
                message("", "'role':'toolResult','toolCallId':'c1|fc_1','content':[],'isError':true"),
                message("", "'role':'assistant','content':[],'stopReason':'aborted'"),
                message("", "'role':'bashExecution','command':'pwd','output':'/','exitCode':0"),
                message("", "'role':'bashExecution','command':'env','output':'x','excludeFromContext':true"),
                "{'type':'compaction','summary':'so far','firstKeptEntryIndex':2}",
                message("", assistant(text("done"), 5)));

        assertThat(outline(log)).containsExactly("go", ">c1 | <c1 | $ pwd\n/", "done");
        assertThat(reported(log)).containsExactly(0L, 35L, 0L);
        assertThat(log.steps().get(1).event().at("/items/1/content/0/is_error").asBoolean())
                .isTrue();
        assertThat(log.sessionId()).isEqualTo("s-1");
    }

    @Test
    void branchesAreRewindsAndABranchSummaryAsksForOurOwn() {
        Recording log = read(
                HEADER,
                message("'id':'a','parentId':null,", user("go")),
                message("'id':'b','parentId':'a',", assistant(text("1"), 5)),
                "{'type':'model_change','id':'m','parentId':'b'}",
                message("'id':'c','parentId':'m',", user("plan A")),
                "{'type':'branch_summary','id':'s','parentId':'m','summary':'tried A'}",
                message("'id':'d','parentId':'s',", user("plan B")),
                "{'type':'custom_message','id':'e','parentId':'c','content':'injected'}");

        assertThat(outline(log)).containsExactly("go", "1 | plan A", "to 2: plan B", "to 3: injected");
        assertThat(log.steps()).map(step -> step.event().has("summarize")).containsExactly(false, false, true, false);
    }

    @Test
    void summaryOfABranchThatIsNotInTheFileStays() {
        Recording log = read(
                message("'id':'a','parentId':null,", user("go")),
                "{'type':'branch_summary','id':'s','parentId':'a','summary':'tried A'}");

        assertThat(outline(log)).containsExactly("go | tried A");
    }

    @Test
    void unsignedThinkingBecomesText() {
        String signed = "{'type':'thinking','thinking':'a','thinkingSignature':'sig'}";
        Recording log = read(message("", assistant(signed + ",{'type':'thinking','thinking':'cut short'}", 5)));

        assertThat(outline(log)).containsExactly("Thought cut short");
    }

    @Test
    void systemMessagesAddUpToThePromptAndToolsOfTheirBranch() {
        Recording log = read(
                message(
                        "'id':'s','parentId':null,",
                        "'role':'system','content':'','sections':{'preamble':'Be brief.','cwd':'/'},"
                                + "'toolsAdded':[{'name':'ls','description':'Lists.','parameters':{}}]"),
                message("'id':'a','parentId':'s',", user("go")),
                message(
                        "'id':'t','parentId':'a',",
                        "'role':'system','content':'','sections':{'cwd':null},'toolsRemoved':[{'name':'ls'}]"),
                message("'id':'b','parentId':'t',", assistant(text("1"), 5)),
                message("'id':'c','parentId':'a',", user("again")));

        String tools = "[{\"name\":\"ls\",\"description\":\"Lists.\",\"input_schema\":{}}]";
        assertThat(outline(log)).containsExactly("go", "1", "to 1: again");
        assertThat(log.steps())
                .map(step -> step.event().path("system").asText())
                .containsExactly("Be brief.\n\n/", "Be brief.", "Be brief.\n\n/");
        assertThat(log.steps())
                .map(step -> step.event().path("tools").toString())
                .containsExactly(tools, "[]", tools);
    }

    @Test
    void contextEditsRepeatTheHistoryFromTheirTurnOnANewBranch() {
        Recording log = read(
                message("'id':'a','parentId':null,", user("go")),
                message("'id':'b','parentId':'a',", assistant("{'type':'toolCall','id':'c1','name':'ls'}", 5)),
                message("'id':'c','parentId':'b',", "'role':'toolResult','toolCallId':'c1','content':'long'"),
                message("'id':'d','parentId':'c',", assistant(text("failed"), 5)),
                "{'type':'context_edit','id':'e','parentId':'d','targetId':'d','replacement':null}",
                "{'type':'context_edit','id':'f','parentId':'e','targetId':'c','replacement':{'content':'short'}}",
                message("'id':'g','parentId':'f',", assistant(text("done"), 5)),
                message("'id':'h','parentId':'d',", user("before the edits")));

        assertThat(outline(log))
                .containsExactly("go", ">c1 | <c1", "failed", "to 1: ", ">c1 | <c1", "done", "to 4: before the edits");
        assertThat(log.steps()
                        .get(4)
                        .event()
                        .at("/items/1/content/0/content/0/text")
                        .asText())
                .isEqualTo("short");
    }

    private static String message(String ids, String fields) {
        return "{'type':'message'," + ids + "'message':{" + fields + "}}";
    }

    private static String user(String text) {
        return "'role':'user','content':'" + text + "'";
    }

    private static String assistant(String blocks, int input) {
        return "'role':'assistant','content':[%s],'usage':{'input':%d,'cacheRead':10,'cacheWrite':20,'output':1}"
                .formatted(blocks, input);
    }

    private static String text(String text) {
        return "{'type':'text','text':'" + text + "'}";
    }
}

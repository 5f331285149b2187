package io.compactor.logs;

import static io.compactor.logs.Logs.json;
import static io.compactor.logs.Logs.outline;
import static io.compactor.logs.Logs.read;
import static io.compactor.logs.Logs.reported;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class OpencodeLogTest {
    private static final String TOKENS = "'tokens':{'input':1,'output':5,'cache':{'read':10,'write':20}}";
    private static final String GO = message("'role':'user'", text("go"));

    @Test
    void eachStepIsAResponseAndThenItsResults() {
        Recording log = export(
                "",
                message(
                        "'role':'user','time':{'created':5000}",
                        text("go"),
                        "{'type':'text','text':'unsent','ignored':true}",
                        "{'type':'file','mime':'image/png','url':'data:image/png;base64,AAAA'}"),
                message(
                        "'role':'assistant','modelID':'m'",
                        "{'type':'step-start'}",
                        "{'type':'reasoning','text':'hm','metadata':{'anthropic':{'signature':'s'}}}",
                        "{'type':'tool','tool':'ls','callID':'a','state':{'status':'completed','input':{},'output':'x'}}",
                        "{'type':'tool','tool':'rm','callID':'b','state':{'status':'error','input':{},'error':'denied'}}",
                        "{'type':'step-finish'," + TOKENS + "}",
                        "{'type':'step-start'}",
                        text("done")));

        assertThat(outline(log)).containsExactly("go Media", "Thought >a >b | <a <b", "done");
        assertThat(log.steps().get(1).event().at("/items/1/content/1"))
                .isEqualTo(json(
                        "{'type':'tool_result','tool_use_id':'b','content':[" + text("denied") + "],'is_error':true}"));
        assertThat(reported(log)).containsExactly(0L, 31L, 0L);
        assertThat(log.steps().get(0).timeMillis()).isEqualTo(5000);
        assertThat(log.sessionId()).isEqualTo("ses_1");
    }

    @Test
    void ownCompactionAndFailedResponsesAreLeftOutAndAnUndoRewinds() {
        Recording log = export(
                ",'revert':{'messageID':'u'}",
                GO,
                message("'role':'assistant','error':{'name':'APIError'}", text("half")),
                message("'role':'user'", "{'type':'compaction'}"),
                message("'role':'assistant','summary':true", text("so far")),
                message("'role':'assistant'," + TOKENS, text("done")),
                message("'role':'user','id':'u'", text("undone")));

        assertThat(outline(log)).containsExactly("go", "done | undone", "to 2: ");
        assertThat(reported(log)).containsOnly(0L);
    }

    @Test
    void version2HasTypedMessages() {
        Recording log = export(
                "",
                "{'type':'user','text':'go','files':[{'mime':'text/plain','data':'bm90ZXM='}]}",
                "{'type':'assistant'," + TOKENS + ",'content':[{'type':'tool','id':'a','name':'ls','state':"
                        + "{'status':'completed','input':{},'content':[" + text("x") + "]}}]}",
                "{'type':'shell','command':'pwd','output':{'output':'/'}}",
                "{'type':'compaction','status':'completed','summary':'so far'}",
                "{'type':'synthetic','text':'carry on'}",
                "{'type':'idle'}");

        assertThat(outline(log)).containsExactly("go notes", ">a | <a | $ pwd\n/ | carry on");
        assertThat(log.steps()
                        .get(1)
                        .event()
                        .at("/items/1/content/0/content/0/text")
                        .asText())
                .isEqualTo("x");
        assertThat(reported(log)).containsExactly(0L, 31L);
    }

    @Test
    void partOfAnUnknownTypeIsLeftOutWithAWarning() {
        String unknown = message("'role':'user'", "{'type':'next-year'}");
        LogFile file = Logs.file("{'info':{'id':'s'},'messages':[" + GO + ",", unknown + "]}");

        assertThat(file.warnings()).containsExactly("line 2: a part of an unknown type is left out");
    }

    private static Recording export(String info, String... messages) {
        return read("{'info':{'id':'ses_1'" + info + "},'messages':[" + String.join(",", messages) + "]}");
    }

    private static String message(String info, String... parts) {
        return "{'info':{" + info + "},'parts':[" + String.join(",", parts) + "]}";
    }

    private static String text(String text) {
        return "{'type':'text','text':'" + text + "'}";
    }
}

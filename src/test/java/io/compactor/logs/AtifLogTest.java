package io.compactor.logs;

import static io.compactor.logs.Logs.json;
import static io.compactor.logs.Logs.outline;
import static io.compactor.logs.Logs.read;
import static io.compactor.logs.Logs.reported;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class AtifLogTest {
    private static final String GO = "{'source':'user','message':'go'}";
    private static final String CALLS =
            "'tool_calls':[{'tool_call_id':'a','function_name':'ls','arguments':{'all':true}},"
                    + "{'tool_call_id':'b','function_name':'pwd','arguments':{}}]";

    @Test
    void stepsBecomeChatMessagesWithTheirResultsAndUsage() {
        Recording log = trajectory(
                "{'source':'system','message':'Be brief.'}",
                "{'source':'user','message':[{'type':'text','text':'go'},{'type':'image','source':{'path':'a.png'}}]}",
                "{'source':'agent','message':'Looking.','reasoning_content':'hm'," + CALLS
                        + ",'metrics':{'prompt_tokens':9},"
                        + "'observation':{'results':[{'source_call_id':'b','content':'/'},{'source_call_id':'a','content':'x'}]}}",
                "{'source':'agent','message':'done','llm_call_count':3,'metrics':{'prompt_tokens':90}}");

        assertThat(outline(log))
                .containsExactly("Be brief. | go\n[image: a.png]", "Thought Looking. >a >b | <a | <b", "done");
        assertThat(log.steps().get(1).items().get(1))
                .isEqualTo(json("{'role':'tool','content':'x','tool_call_id':'a'}"));
        assertThat(log.steps()
                        .get(1)
                        .event()
                        .at("/items/0/tool_calls/0/function/arguments")
                        .asText())
                .isEqualTo("{\"all\":true}");
        assertThat(reported(log)).containsExactly(0L, 9L, 0L);
        assertThat(log.steps().get(0).event().path("model").asText()).isEqualTo("m");
        assertThat(log.sessionId()).isEqualTo("run-1");
    }

    @Test
    void resultThatNamesNoCallAnswersTheOpenCallsOrIsUserText() {
        String screen = "'observation':{'results':[{'content':'screen'}]}}";
        Recording log = trajectory(
                GO,
                "{'source':'agent','message':'keys'," + CALLS + "," + screen,
                "{'source':'agent','message':'ls'," + screen);

        assertThat(outline(log)).containsExactly("go", "keys >a >b | <a | <b", "ls | screen");
        assertThat(log.steps().get(1).items())
                .map(item -> item.path("content").asText())
                .containsExactly("keys", "", "screen");
    }

    @Test
    void ownCompactionAndSubagentsAreLeftOut() {
        Recording log = trajectory(
                GO,
                "{'source':'agent','message':'aside','extra':{'is_sidechain':true}}",
                "{'source':'system','message':'so far','extra':{'context_management':{'type':'compaction'}}}",
                "{'source':'agent','message':'done','metrics':{'prompt_tokens':9}}");

        assertThat(outline(log)).containsExactly("go", "done");
        assertThat(reported(log)).containsExactly(0L, 0L);
    }

    private static Recording trajectory(String... steps) {
        return read("{'schema_version':'ATIF-v1.6','session_id':'run-1','agent':{'model_name':'m'},'steps':["
                + String.join(",", steps) + "]}");
    }
}

package io.compactor.logs;

import static io.compactor.logs.Logs.file;
import static io.compactor.logs.Logs.json;
import static io.compactor.logs.Logs.outline;
import static io.compactor.logs.Logs.read;
import static io.compactor.logs.Logs.reported;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Format;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MessageLogTest {
    private static final String GO = "{'role':'user','content':'go'}";

    @Test
    void requestBodiesGiveTheirFormatModelSystemAndTools() {
        Recording anthropic = read("{'model':'m','system':'Be brief.','tools':[{'name':'t'}],'messages':[" + GO + "]}");
        Recording responses =
                read("{'model':'m','instructions':'Be brief.','tools':[{'name':'t'}],'input':[" + GO + "]}");

        String rest = "'model':'m','system':'Be brief.','tools':[{'name':'t'}],'items':[" + GO + "]}";
        assertThat((JsonNode) anthropic.steps().get(0).event()).isEqualTo(json("{'format':'anthropic'," + rest));
        assertThat((JsonNode) responses.steps().get(0).event()).isEqualTo(json("{'format':'responses'," + rest));
        assertThat(outline(read("{'input':'go'}"))).containsExactly("go");
        assertThat(read("{'messages':[" + GO + "]}").format()).isEqualTo(Format.chat());
    }

    @Test
    void bareListIsKnownByItsFirstTellingItem() {
        String use = "{'role':'assistant','content':[{'type':'tool_use','id':'a','name':'t','input':{}}]}";

        assertThat(read("[" + GO + "," + use + "]").format()).isEqualTo(Format.anthropic());
        assertThat(read(GO, "{'type':'reasoning','summary':[]}").format()).isEqualTo(Format.responses());
    }

    @Test
    void conversationsListPlaysOldestFirstInEitherOrder() {
        String call = "{'type':'function_call','call_id':'a','name':'t','arguments':'{}'}";
        String output = "{'type':'function_call_output','call_id':'a','output':''}";

        assertThat(outline(read("{'data':[" + String.join(",", GO, call, output) + "]}")))
                .containsExactly("go", ">a | <a")
                .isEqualTo(outline(read("{'data':[" + String.join(",", output, call, GO) + "]}")));
    }

    @Test
    void trajectoriesLoseWhatTheModelWasNotSent() {
        Recording log = read(
                "{'history':[" + GO + ",",
                "{'role':'assistant','content':'ls','extra':{'response':{'usage':{'prompt_tokens':7}}}},",
                "{'role':'tool','content':'ok','tool_call_ids':['a'],'agent':'main'},",
                "{'role':'exit','content':'Submitted'}]}");

        assertThat(log.steps().get(1).items())
                .containsExactly(
                        json("{'role':'assistant','content':'ls'}"),
                        json("{'role':'tool','content':'ok','tool_call_id':'a'}"));
        assertThat(reported(log)).containsExactly(0L, 7L);
    }

    @Test
    void wholeApiResponsesGiveTheirItemsAndUsage() {
        String chat = "{'choices':[{'message':{'role':'assistant','content':'hi'}}],'usage':{'prompt_tokens':7}}";
        String claude = "{'role':'assistant','content':'hi','stop_reason':'end_turn','usage':{'input_tokens':7}}";
        String responses = "{'object':'response','output':[{'type':'message','role':'assistant','content':"
                + "[{'type':'output_text','text':'hi'}]}],'usage':{'input_tokens':7}}";

        assertThat(new String[] {chat, claude, responses}).allSatisfy(response -> {
            assertThat(outline(read(GO, response))).containsExactly("go", "hi");
            assertThat(reported(read(GO, response))).containsExactly(0L, 7L);
        });
    }

    @Test
    void recordersOwnFieldsAreLeftOut() {
        Recording chat = read("{'role':'user','content':'go','ts':1,'meta':{'tags':['a']}}");
        Recording claude = read(
                GO,
                "{'role':'assistant','ts':2,'content':[{'type':'tool_use','id':'a','call_id':'a','name':'t','input':{}}]}",
                "{'role':'user','content':[{'type':'tool_result','tool_use_id':'a','call_id':'a'}]}",
                "{'role':'assistant','content':'done'}");

        assertThat(chat.steps().get(0).items()).containsExactly(json(GO));
        assertThat(claude.steps().get(1).items())
                .containsExactly(
                        json("{'role':'assistant','content':[{'type':'tool_use','id':'a','name':'t','input':{}}]}"),
                        json("{'role':'user','content':[{'type':'tool_result','tool_use_id':'a'}]}"));
    }

    @Test
    void whatAServerAddsToAMessageIsKept() {
        String[] chat = {
            "{'role':'user','content':[{'type':'text','text':'go','lang':'en'},{'type':'video','video':['a.jpg']}]}",
            "{'role':'assistant','content':'hi','x_vendor':{'n':'a'},'search_results':[{'url':'u'}]}",
            "{'role':'tool','tool_call_id':'lost','content':'late','partial':true}"
        };
        String[] claude = {
            GO,
            "{'role':'system','content':[],'output_config':{'effort':'low'}}",
            "{'role':'assistant','content':[{'type':'tool_use','id':'a','name':'t','input':{}}]}",
            "{'role':'user','content':[{'type':'tool_result','tool_use_id':'a','status':'running'}]}"
        };

        assertThat(List.of(chat, claude))
                .allSatisfy(messages -> assertThat(read(messages).steps())
                        .flatMap(Step::items)
                        .containsExactlyElementsOf(Stream.of(messages)
                                .map(message -> json(message))
                                .toList()));
    }

    @Test
    void itemOfANewTypeIsReadInAResponsesRequest() {
        assertThat(read("{'input':[" + GO + ",{'type':'next_year'}]}").itemCount())
                .isEqualTo(2);
    }

    @Test
    void responsesItemThatHasARoleAndIsNoMessageStaysWhole() {
        String tools = "{'type':'additional_tools','role':'developer','tools':[{'name':'t'}]}";

        assertThat(read("{'input':[" + tools + "," + GO + "]}").steps().get(0).items())
                .containsExactly(json(tools), json(GO));
    }

    @Test
    void eachBodyOfADataSetIsAConversation() {
        String body = "{'messages':[" + GO + "]}";

        assertThat(file(body, body).recordings()).map(Recording::sessionId).containsExactly("log-1", "log-2");
    }

    @Test
    void longRunOfInputIsCutIntoEventsThatTheServiceAccepts() {
        Recording log = read(String.join("\n", Collections.nCopies(1_200, GO)));

        assertThat(log.steps()).map(step -> step.items().size()).containsExactly(500, 500, 200);
    }

    @Test
    void usageThatWouldFillASmallWindowWithUnseenTokensIsLeftOut() {
        Step step = read(GO, "{'role':'assistant','content':'hi','usage':{'prompt_tokens':20000}}")
                .steps()
                .get(1);

        assertThat(step.eventFor(100_000)).asString(UTF_8).contains("usage");
        assertThat(step.eventFor(30_000)).asString(UTF_8).doesNotContain("usage");
    }
}

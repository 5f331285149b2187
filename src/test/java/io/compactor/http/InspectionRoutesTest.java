package io.compactor.http;

import static io.compactor.http.Client.path;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The routes that the inspector and the operator commands read. The client holds each answer to its schema. */
class InspectionRoutesTest {
    private static final String S = path("s");
    private static final String CLAUDE = """
            {'format':'anthropic','system':[{'type':'text','text':'Be brief.'}],'tools':[{'name':'ls'}],
             'policy':{'context_window':4000,'overhead_tokens':100},'items':[
              {'role':'user','content':'List the files'},
              {'role':'assistant','content':[{'type':'thinking','thinking':'Easy.','signature':'x'},
                                             {'type':'tool_use','id':'t','name':'ls','input':{'dir':'src'}}]},
              {'role':'user','content':[{'type':'tool_result','tool_use_id':'t','content':'%s','is_error':true}]}]}""";

    private final Servers servers = new Servers(2);
    private final Client client = servers.client(0);

    @AfterEach
    void stop() {
        servers.close();
    }

    @Test
    void aSessionsStateHasItsLevelsAndTellsItFromItsSuccessor() {
        post(CLAUDE.formatted("No."));
        JsonNode first = client.get(S).ok();
        post("{'type':'delete'}");
        for (String route : List.of("", "/passages", "/sizes", "/breakdown")) {
            client.get(S + route).refused(404, "session_not_found");
        }
        post(CLAUDE.formatted("No."));

        assertThat(first.get("trigger_tokens").asInt()).isEqualTo(2625);
        assertThat(first.get("emergency_tokens").asInt()).isEqualTo(3325);
        assertThat(servers.client(1).get(S).ok().get("incarnation")).isNotEqualTo(first.get("incarnation"));
    }

    @Test
    void passagesGiveTheContextInNeutralTermsAndPinsByGroup() {
        post(CLAUDE.formatted("No."));
        post("{'type':'pin','seqs':[3]}");

        JsonNode page = client.get(S + "/passages").ok();

        assertThat(page.findValuesAsText("role")).containsExactly("tools", "system", "user", "model", "result");
        assertThat(page.findValuesAsText("type")).containsExactly("text", "text", "text", "thought", "call", "error");
        assertThat(page.findValuesAsText("text")).contains("Be brief.", "Easy.", "{\"dir\":\"src\"}", "No.");
        assertThat(page.findValuesAsText("pinned")).containsExactly("false", "false", "false", "true", "true");
        assertThat(column("/passages?order=desc&after=4&limit=2", "position")).containsExactly("3", "2");
    }

    @Test
    void aClippedItemIsMarkedInTheContextAndWholeAmongTheOriginals() {
        String output = "word ".repeat(9000);
        post(CLAUDE.formatted(output));

        assertThat(column("/passages", "shortened")).endsWith("true");
        assertThat(column("/passages?of=items", "text")).endsWith(output);
    }

    @Test
    void aRewindLeavesAnEarlierGenerationsOriginalsAndAllSizesReadable() {
        post(CLAUDE.formatted("No."));
        post("{'system':'Be thorough.'}");
        post("{'type':'rewind','to':1,'items':[{'role':'assistant','content':'There are none.'}]}");

        assertThat(column("/passages?of=items", "seq")).containsExactly("1", "4");
        assertThat(column("/passages?of=items&generation=1", "seq")).containsExactly("1", "2", "3");
        assertThat(column("/passages?of=items&generation=9", "seq")).isEmpty();
        assertThat(column("/sizes", "generation")).containsExactly("0", "0", "0", "2");
        assertThat(column("/sizes?after=1&limit=2", "seq")).containsExactly("2", "3");
        client.get(S + "/passages?generation=1").refused(400, "invalid_parameter");
    }

    @Test
    void theBreakdownAddsUpToTheContext() {
        long tokens = post(CLAUDE.formatted("word ".repeat(1000))).get("tokens").asLong();

        JsonNode parts = client.get(S + "/breakdown").ok().get("parts");

        assertThat(parts.valueStream().mapToLong(JsonNode::asLong).sum()).isEqualTo(tokens);
        assertThat(parts.get("overhead").asLong()).isEqualTo(100);
        assertThat(parts.get("results").asLong()).isGreaterThan(tokens * 3 / 4);
        assertThat(List.of("tools", "instructions", "user", "model"))
                .allMatch(kind -> parts.get(kind).asLong() > 0);
    }

    @Test
    void theFloorTellsWhatAPinWouldTakeAndPinsNothing() {
        post(CLAUDE.formatted("word ".repeat(9000)));

        JsonNode floor = client.get(S + "/floor?pin=2").ok();

        assertThat(floor.get("group")).hasToString("[2,3]");
        assertThat(floor.get("tokens").asInt()).isBetween(100, 200);
        assertThat(client.get(S).ok().get("status").asText()).isNotEqualTo("over_limit");
        post("{'type':'pin','seqs':[2]}");
        JsonNode pinned = client.get(S + "/floor?pin=3").ok();
        assertThat(pinned.get("tokens")).isEqualTo(floor.get("tokens_with_pin"));
        assertThat(pinned.get("tokens_with_pin")).isEqualTo(pinned.get("tokens"));
        client.get(S + "/floor?pin=4").refused(400, "unknown_seq");
    }

    @Test
    void aCheckpointNamesWhatItKeepsAndShortensAndWhetherItOnlyCatchesUp() {
        client.post(S + "/events", Client.longTalk()).ok();
        post("{'items':[{'role':'user','content':'%s'}]}".formatted("word ".repeat(15_000)));
        for (int round = 0; round < 3; round++) {
            servers.cluster.answerRequests("The build ran.");
        }

        JsonNode rows = client.get(S + "/checkpoints").ok().get("data");

        assertThat(rows.findValuesAsText("catch_up")).containsExactly("false", "true");
        assertThat(rows.at("/0/shortened")).hasToString("[41]");
        assertThat(rows.at("/0/kept/0").asInt()).isOne();
    }

    @Test
    void theListHasTheAccountsOfEveryInstance() {
        List<String> ids = List.of("a0", "a1");
        ids.forEach(id -> client.post(path(id) + "/events", Client.longTalk()).ok());

        assertThat(client.get("/v1/sessions").ok().findValues("account"))
                .containsExactlyElementsOf(ids.stream()
                        .map(id -> client.get(path(id)).ok().get("account"))
                        .toList());
    }

    @Test
    void thePageComesWithAStrictPolicyAndNoOtherResourceIsServed() {
        Client.Answer page = client.get("/");

        assertThat(page.headers().get("content-type")).startsWith("text/html");
        assertThat(page.headers().get("content-security-policy"))
                .contains("default-src 'none'", "trusted-types 'none'")
                .doesNotContain("unsafe");
        assertThat(client.get("/inspector/main.js").headers().get("content-type"))
                .startsWith("text/javascript");
        client.get("/inspector/absent.js").refused(404, "not_found");
        client.get("/inspector/..%2Flogback.xml").refused(404, "not_found");
    }

    private JsonNode post(String singleQuoted) {
        return client.post(S + "/events", singleQuoted.replace('\'', '"')).ok();
    }

    private List<String> column(String route, String field) {
        return client.get(S + route).ok().findValuesAsText(field);
    }
}

package io.compactor.session;

import static io.compactor.session.Talk.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.Context;
import io.compactor.records.Limits;
import io.compactor.testing.WireRules;
import io.compactor.transcript.Format;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What providers' less common shapes do to a session's count, its cuts and its view. */
class ProviderShapesTest {
    private static final String IMAGE = "{'type':'image','source':{'type':'url','url':'https://example.org/a.png'}}";

    private static Talk claude(String policy) {
        return new Talk("anthropic", policy, Limits.DEFAULT);
    }

    private static ObjectNode said(String role, String blocks) {
        return json("{'role':'%s','content':[%s]}".formatted(role, blocks));
    }

    private static ObjectNode use(String id) {
        return said("assistant", "{'type':'tool_use','id':'%s','name':'run','input':{}}".formatted(id));
    }

    private static ObjectNode result(String id, String fields) {
        return said("user", "{'type':'tool_result','tool_use_id':'%s',%s}".formatted(id, fields));
    }

    private static void compact(Talk talk) {
        long generation = talk.context().generation();
        talk.turnsUntilRequest();
        assertThat(talk.settle().generation()).isGreaterThan(generation);
    }

    @Test
    void aDeferredToolCostsItsDefinitionOnceItIsLoaded() {
        Talk talk = claude("");
        String tool = "{'name':'%s','defer_loading':true,'description':'" + "word ".repeat(2_000) + "'}";
        talk.send("{'tools':[%s,%s]}".formatted(tool.formatted("a"), tool.formatted("b")), talk.user(3), use("t"));
        assertThat(talk.context().tokens()).isLessThan(100);

        Context loaded = talk.append(result("t", "'content':[{'type':'tool_reference','tool_name':'b'}]"));

        assertThat(loaded.tokens()).isBetween(2_400L, 2_600L);
    }

    @Test
    void imagesStartACompactionBeforeTheProvidersCap() {
        Talk talk = claude("'context_window':200000");
        talk.append(talk.user(3));
        for (int i = 1; i <= 110; i++) {
            Context context = talk.append(use("t" + i), result("t" + i, "'content':[" + IMAGE + "]"));

            assertThat(context.compacting()).isEqualTo(i >= 75);
            assertThat(talk.text().split("a\\.png").length - 1).isLessThan(95);
        }
    }

    @Test
    void shortInstructionsStayBesideALargeOverhead() {
        Talk talk = new Talk("'context_window':20000,'overhead_tokens':10000");
        for (int i = 0; i < 40; i++) {
            talk.append(
                    talk.user(3),
                    talk.assistant(400),
                    said("system", "{'type':'text','text':'Rule %d.'}".formatted(i % 20 == 0 ? i : 1)));
        }

        assertThat(talk.context().generation()).isPositive();
        assertThat(talk.text()).contains("\"Rule 0.\"", "\"Rule 20.\"");
    }

    @Test
    void claudesCapOnImagesHoldsBehindAGateway() {
        Talk talk = new Talk("'context_window':200000");
        talk.send("{'model':'anthropic/claude-opus-5'}", talk.user(3), talk.assistant(3));
        for (int i = 1; i <= 75; i++) {
            Context context =
                    talk.append(said("user", "{'type':'image_url','image_url':{'url':'a.png'}}"), talk.assistant(3));

            assertThat(context.compacting()).isEqualTo(i == 75);
        }
    }

    @Test
    void aCitationStaysAsLongAsItsDocumentIsInItsPlace() {
        Talk talk = claude("");
        String document = "{'type':'document','source':{'type':'text','data':'%s'}}";
        String answer = "{'type':'text','text':'So.','citations':[{'document_index':%d,'cited_text':'%s'}]}";
        talk.append(
                said("user", document.formatted("First")),
                use("a"),
                result("a", "'content':[" + document.formatted("Second") + "]"));
        talk.turns(15);
        ObjectNode first = said("assistant", answer.formatted(0, "First"));
        talk.append(
                said("user", document.formatted("Third")),
                first,
                talk.user(3),
                said("assistant", answer.formatted(1, "Second")));
        assertThat(talk.text()).contains("\"document_index\":1");

        talk.send("{'type':'compact'}");
        talk.settle();

        assertThat(talk.items()).contains(first).endsWith(said("assistant", "{'type':'text','text':'So.'}"));
    }

    @Test
    void aRunningCallOutlivesCutsUntilItsLastResult() {
        Talk talk = claude("");
        talk.append(talk.user(3), use("t"), result("t", "'status':'running','content':'Started'"));
        compact(talk);
        ObjectNode last = result("t", "'status':'completed','content':'Finished'");
        talk.append(talk.user(3), last);

        assertThat(talk.items()).contains(use("t")).endsWith(last);
        assertThat(WireRules.violations("anthropic", talk.items())).isEmpty();

        talk.turns(8);
        compact(talk);
        assertThat(talk.items()).doesNotContain(use("t"), last);
    }

    @Test
    void aLargeResultBesideARunningCallDoesNotFillTheWindow() {
        Talk talk = claude("");
        ObjectNode calls = use("t");
        calls.withArray("content").add(use("u").path("content").path(0));
        talk.append(
                talk.user(3),
                calls,
                result("t", "'status':'running','content':'Started'"),
                result("u", "'content':'%s'".formatted("and so on ".repeat(10_000))));
        talk.turns(8);
        compact(talk);

        assertThat(talk.context().status()).isEqualTo(Context.Status.OK);
        assertThat(talk.items()).contains(calls);
        assertThat(talk.text()).contains("the whole item is seq 4");
        assertThat(WireRules.violations("anthropic", talk.items())).isEmpty();
    }

    @Test
    void aSettingWithoutContentStaysWhereItWasSent() {
        Talk talk = claude("");
        JsonNode[] sent = {
            talk.user(3),
            talk.assistant(3),
            json("{'role':'system','content':[],'output_config':{'effort':'low'}}"),
            talk.user(3)
        };

        talk.append(sent);

        assertThat(talk.items()).containsExactly(sent);
        compact(talk);
        assertThat(talk.items()).contains(sent[2]);
    }

    @Test
    void clearedRemindersCostNothingAndAreFolded() {
        Talk talk = claude("");
        for (int i = 0; i < 20; i++) {
            talk.append(
                    talk.user(3),
                    talk.message("system", 1_000).put("clear_at", "next_user_message"),
                    talk.assistant(3));
        }
        assertThat(talk.context().tokens()).isBetween(1_200L, 2_000L);

        compact(talk);

        assertThat(talk.text()).doesNotContain("clear_at");
    }

    @ParameterizedTest
    @CsvSource({"deepseek-v4-pro, true", "moonshotai/Kimi-K3, true", "claude-opus-5-5, false", "unheard-of, false"})
    void staleThinkingStaysOnlyForAModelThatDoesNotBindIt(String model, boolean stays) {
        Talk talk = claude("");
        talk.send(
                "{'model':'%s'}".formatted(model),
                talk.user(3),
                said("assistant", "{'type':'thinking','thinking':'Hm','signature':'s'}"));

        talk.send("{'system':'Be brief.'}");

        assertThat(talk.text().contains("Hm")).isEqualTo(stays);
    }

    @Test
    void rolesAlternateFromTheNextGenerationAndTheCountIncludesWhatThatAdds() {
        Talk talk = new Talk("");
        talk.append(talk.user(1), talk.user(1), talk.assistant(1), talk.assistant(1));

        talk.send("{'policy':{'alternate_roles':true}}", talk.call("c", "run"), talk.result("c", 1), talk.user(1));

        Context context = talk.context();
        assertThat(context.generation()).isEqualTo(1);
        assertThat(context.seqs()).containsExactly(1L, null, 2L, 3L, null, 4L, null, 5L, 6L, null, 7L);
        assertThat(WireRules.alternates(talk.items())).isTrue();
        assertThat(context.tokens())
                .isGreaterThanOrEqualTo(talk.items().stream()
                        .mapToLong(item -> Format.chat().read(item).facts().tokens())
                        .sum());
    }

    @ParameterizedTest
    @ValueSource(strings = {"Screenshot:", "Behold"})
    void screenshotsAfterResultsDoNotDisplaceTheRequest(String caption) {
        Talk talk = new Talk("");
        talk.turns(2);
        ObjectNode request = talk.user(20);
        talk.append(request);
        String image = "{'type':'text','text':'%s'},{'type':'image_url','image_url':{'url':'a.png'}}";
        for (int i = 0; i < 30; i++) {
            talk.append(talk.call("c" + i, "look"), talk.result("c" + i, 5), said("user", image.formatted(caption)));
            talk.settle();
        }

        assertThat(talk.context().generation()).isGreaterThan(1);
        assertThat(talk.items()).contains(request);
    }

    @Test
    void aLongRunOfModelItemsIsCutBeforeItsReasoning() {
        Talk talk = new Talk("responses", "", Limits.DEFAULT);
        talk.append(talk.user(3));
        for (int i = 0; i < 300; i++) {
            talk.append(
                    json("{'type':'reasoning','summary':[],'encrypted_content':'x'}"),
                    json("{'type':'web_search_call','id':'ws_1'}"));
            assertThat(talk.settle().status()).isEqualTo(Context.Status.OK);
        }

        List<JsonNode> items = talk.items();
        assertThat(items.get(1).toString()).contains("compacted_history");
        assertThat(items.get(2).path("type").asText()).isEqualTo("reasoning");
    }
}

package io.compactor.transcript;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ClipTest {
    private static final String LONG = "START " + "and so on ".repeat(2_000) + "END";

    private static Item clipped(Format format, Item item, int budget) {
        return Clip.item(format, item, 7, budget, any -> any.facts().tokens());
    }

    @Test
    void textIsCutOnCodePointsWithinAnyBudget() {
        String text = "a😀語 ".repeat(300);
        for (int budget = 1; budget < 200; budget++) {
            String clipped = Clip.text(text, budget, "…");

            assertThat(Tokens.of(clipped)).isLessThanOrEqualTo(budget);
            assertThat(new String(clipped.getBytes(UTF_8), UTF_8)).isEqualTo(clipped);
        }
    }

    @ParameterizedTest
    @MethodSource("io.compactor.transcript.Format#all")
    void aResultKeepsItsHeadTailAndIdAndNamesItsSeq(Format format) {
        Item clipped = clipped(format, new Items(format).result("c1", LONG), 500);

        assertThat(clipped.facts().tokens()).isBetween(450, 500);
        assertThat(clipped.facts().results()).containsExactly("c1");
        assertThat(clipped.json().toString()).containsSubsequence("START", "seq 7", "END");
    }

    @ParameterizedTest
    @MethodSource("io.compactor.transcript.Format#all")
    void aSummarizerReadsResultsClippedAndWhatPeopleAndTheModelSayWhole(Format format) {
        Items items = new Items(format);
        Item result = Clip.forSummary(format, items.result("c1", LONG), 7, 200);

        assertThat(result.facts().tokens()).isBetween(180, 240);
        assertThat(result.json().toString()).containsSubsequence("START", "seq 7", "END");
        for (Item said : List.of(items.message("user", LONG), items.message("assistant", LONG))) {
            assertThat(Clip.forSummary(format, said, 7, 200).json().tree())
                    .isEqualTo(said.json().tree());
        }
    }

    @Test
    void aSummarizerReadsThoughtsAndArgumentsClippedAndTextBesideAResultWhole() {
        Format format = Format.anthropic();
        ObjectNode response = Json.object().put("role", "assistant");
        response.withArray("content")
                .addObject()
                .put("type", "thinking")
                .put("thinking", LONG)
                .put("signature", "s");
        response.withArray("content")
                .addObject()
                .put("type", "tool_use")
                .put("id", "c1")
                .put("name", "write")
                .putObject("input")
                .put("path", "a.py")
                .put("text", LONG);
        ObjectNode mixed = Json.object().put("role", "user");
        mixed.withArray("content")
                .addObject()
                .put("type", "tool_result")
                .put("tool_use_id", "c1")
                .put("content", LONG);
        mixed.withArray("content").addObject().put("type", "text").put("text", LONG);

        Item call = Clip.forSummary(format, format.read(response), 7, 200);
        JsonNode answer =
                Clip.forSummary(format, format.read(mixed), 8, 200).json().tree();

        assertThat(call.facts().tokens()).isLessThan(520);
        assertThat(call.json().tree().at("/content/1/input/path").asText()).isEqualTo("a.py");
        assertThat(answer.at("/content/0/content").asText()).contains("seq 8");
        assertThat(answer.at("/content/1/text").asText()).isEqualTo(LONG);
    }

    @Test
    void anItemThatFitsIsUntouched() {
        Item item = new Items(Format.chat()).message("user", LONG);

        assertThat(clipped(Format.chat(), item, item.facts().tokens())).isEqualTo(item);
    }

    @Test
    void clippedArgumentsAreStillAJsonObject() {
        ObjectNode manySmall = Json.object();
        for (int i = 0; i < 2_000; i++) {
            manySmall.put("key" + i, i);
        }

        assertThat(clippedArguments(Json.object().put("path", "a.py").put("text", LONG))
                        .path("path")
                        .asText())
                .isEqualTo("a.py");
        assertThat(clippedArguments(manySmall).toString()).contains("seq 7");
    }

    private static ObjectNode clippedArguments(ObjectNode arguments) {
        ObjectNode call =
                Json.object().put("type", "function_call").put("call_id", "c").put("arguments", arguments.toString());
        Item clipped = clipped(Format.responses(), Format.responses().read(call), 300);
        assertThat(clipped.facts().tokens()).isLessThanOrEqualTo(300);
        return Json.objectIn(clipped.json().tree().path("arguments").asText()).orElseThrow();
    }

    @Test
    void anImageIsLeftOutOnlyWhenClippingTextIsNotEnough() {
        Item item = new Items(Format.chat()).of("""
                {'role':'user','content':[{'type':'text','text':'%s'},
                 {'type':'image_url','image_url':{'url':'https://example.com/a.png'}}]}""".formatted(LONG));

        assertThat(clipped(Format.chat(), item, 2_000).json().toString()).contains("a.png");
        assertThat(clipped(Format.chat(), item, 300).json().toString())
                .doesNotContain("a.png")
                .contains(Marks.media("image"));
    }

    @Test
    void signedThinkingIsNeverCut() {
        Item item = new Items(Format.anthropic())
                .of("{'role':'assistant','content':[{'type':'thinking','thinking':'%s','signature':'s'}]}"
                        .formatted(LONG));

        assertThat(clipped(Format.anthropic(), item, 100).json()).isEqualTo(item.json());
    }
}

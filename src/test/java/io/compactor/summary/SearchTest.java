package io.compactor.summary;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.text.Normalizer;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SearchTest {
    private static Optional<Search.Match> match(String query, String text) {
        return new Search(query).match(new History().user(text).take().get(0));
    }

    private static double score(String query, String text) {
        return match(query, text).orElseThrow().score();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Marmalade     | the MARMALADE fixture
            stale fixture | the fixture is stale
            a.*b(         | call a.*b(1)
            STRASSE       | die Straße
            ΟΔΟΣ          | η οδος
            配置文件      | 请先检查配置文件再运行
            設定　確認    | 確認してから設定する
            ガイド        | ｶﾞｲﾄﾞを読む
            api 2         | ＡＰＩ２の仕様
            설정          | 먼저 설정을 확인
            aab           | aaab
            """)
    void findsWordsInAnyCaseWidthAndScript(String query, String text) {
        assertThat(match(query, text).map(Search.Match::hit)).contains(new Search.Hit(1, text));
    }

    @ParameterizedTest
    @CsvSource({"stale cache, the fixture is stale", "a.c, abc", "' ', any text", "하, 한국", "か, が"})
    void everyWordMustOccurLiterally(String query, String text) {
        assertThat(match(query, text)).isEmpty();
    }

    @Test
    void composedAndDecomposedTextFindEachOther() {
        String composed = "한글 café ガ";
        String decomposed = Normalizer.normalize(composed, Normalizer.Form.NFD);

        assertThat(match(composed, decomposed)).isPresent();
        assertThat(match(decomposed, composed)).isPresent();
    }

    @Test
    void thePhraseRanksAboveItsWordsAndAWordAboveAFragment() {
        assertThat(score("stale fixture", "filler ".repeat(5_000) + "a stale\n fixture"))
                .isGreaterThan(score("stale fixture", "fixture, stale, ".repeat(50)));
        assertThat(score("port", "the port is busy")).isGreaterThan(score("port", "import the report"));
    }

    @Test
    void findsTextThatCallArgumentsEscape() {
        Passage call = new History()
                .call("write", "{\"text\":\"say \\\"\\u4f60\\u597d\\\"\\nin C:\\\\tmp\"}")
                .take()
                .get(0);

        assertThat(new Search("\"你好\" in C:\\tmp")
                        .match(call)
                        .orElseThrow()
                        .hit()
                        .excerpt())
                .contains("say \"你好\"");
    }

    @Test
    void anExcerptIsShortShowsTheMatchAndSplitsNoCharacter() {
        for (String shift : new String[] {"", " "}) {
            String text = "ﬃ   ".repeat(200) + "😀".repeat(200) + shift + "needle" + "😀".repeat(200);

            String excerpt = match("needle", text).orElseThrow().hit().excerpt();

            assertThat(excerpt).contains("needle").startsWith("…").endsWith("…").hasSizeLessThan(300);
            assertThat(new String(excerpt.getBytes(UTF_8), UTF_8)).isEqualTo(excerpt);
        }
    }

    @Test
    void getsThroughTextThatWouldTakeANaiveSearchHours() {
        assertThat(match("a".repeat(100_000) + "b", "a".repeat(2_000_000))).isEmpty();
        assertThat(match("end", "e" + "\u0301\u0316".repeat(200_000) + " end")).isPresent();
    }
}

package io.compactor.session;

import static io.compactor.session.Talk.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.Limits;
import io.compactor.records.Page;
import io.compactor.summary.Passage;
import io.compactor.summary.Search;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SearchRankingTest {
    private static final String ROOMY = "'context_window': 10000000";

    private final Talk talk = new Talk(ROOMY);
    private long offset = 1_000_000;

    private static ObjectNode said(String text) {
        return Json.object().put("role", "user").put("content", text);
    }

    private static ObjectNode call(String id, String tool, String argument) {
        ObjectNode call = Json.object().put("role", "assistant");
        call.putArray("tool_calls")
                .addObject()
                .put("id", id)
                .putObject("function")
                .put("name", tool)
                .put("arguments", ascii(Json.object().put("q", argument)));
        return call;
    }

    /** As Python writes JSON. */
    private static String ascii(JsonNode json) {
        return json.toString()
                .chars()
                .mapToObj(c -> c < 0x80 ? Character.toString(c) : "\\u%04x".formatted(c))
                .collect(Collectors.joining());
    }

    private void sayInAscii(String text) {
        byte[] event = ("{\"items\": [" + ascii(said(text)) + "]}").getBytes(UTF_8);
        talk.machine.apply(new Command.Submit(Talk.ID, event, offset++, null, null), talk.now);
    }

    private void say(String... texts) {
        talk.send("{}", List.of(texts).stream().map(SearchRankingTest::said).toArray(JsonNode[]::new));
    }

    private Page<Search.Hit> search(String query, int limit, Long before) {
        return talk.reader.search(Talk.ID, query, limit, before).orElseThrow();
    }

    private List<Long> found(String query) {
        return search(query, 1000, null).data().stream().map(Search.Hit::seq).toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            When did she paint the sunrises? | I painted a sunrise.
            Who tried it?                    | We are trying.
            dying                            | dying
            What's Ana's cat called?         | Ana: meet Miso
            parse_http_header                | call parseHttpHeader()
            retryCount                       | RETRY_COUNT = 3
            marmal                           | the MARMALADE fixture
            C++                              | written in C++
            cafe                             | au café
            STRASSE                          | die Straße
            ΟΔΟΣ                             | η οδος
            Где ключи?                       | дверь открыта ключом
            备用钥匙放在哪里？               | 钥匙挂在气压计后面
            我的猫叫什么                     | 那只猫很胖
            設定はどこですか                 | APIの設定を確認
            ガイド                           | ｶﾞｲﾄﾞを読む
            설정은 어디에?                   | 먼저 설정을 확인
            กุญแจอยู่ที่ไหน                     | แขวนกุญแจไว้
            to be                            | or not to be
            =>                               | x => y
            zq                               | azqb
            🔑                               | the 🔑 is here
            """)
    void findsWordsInAnyFormAndScriptHoweverTheyAreEscaped(String query, String text) {
        say("Nothing much.", text);
        sayInAscii("line\n" + text);
        talk.append(call("c", "write", "line\n" + text));

        assertThat(found(query)).containsExactlyInAnyOrder(2L, 3L, 4L);
    }

    @Test
    void rareWordsCountForMoreThanCommonOnesAndTheExcerptShowsThem() {
        say("The build is slow. ".repeat(40) + "A barometer broke the build.");
        IntStream.range(0, 30).forEach(i -> say("The build failed again, build " + i));

        Page<Search.Hit> page = search("Why has the build failed with barometers?", 3, null);

        assertThat(page.data().get(0).seq()).isEqualTo(1);
        assertThat(page.data().get(0).excerpt()).contains("A barometer broke").hasSizeLessThan(300);
        assertThat(page.hasMore()).isTrue();
    }

    @Test
    void thePhraseComesFirstThenWordsThenFragmentsAndTheNewestAmongEquals() {
        say("filler ".repeat(2000) + "a stale\n fixture", "-", "fixture, stale, ".repeat(50), "-");
        say("the port is busy", "-", "the port is busy", "-", "ports", "-", "import the report");

        assertThat(found("stale fixture")).containsExactly(1L, 3L);
        assertThat(found("port")).containsExactly(7L, 5L, 9L, 11L);
    }

    @Test
    void anAnswerBorrowsTheWordsOfWhatItAnswers() {
        say("Ben: Which instrument do you play?", "Ana: The oboe.", "Ben: Nice.", "Ana: Bye now.");

        assertThat(found("What instrument does Ana play?")).containsSubsequence(2L, 4L);
    }

    @Test
    void theJsonAroundATextIsNotFound() {
        say("Hello", "The content of the user table", "line\none");
        talk.append(call("marmalade", "run", "ls"));

        assertThat(found("user content")).containsExactly(2L);
        assertThat(found("marmalade")).isEmpty();
        assertThat(found("none")).isEmpty();
    }

    @Test
    void recallCallsAndTheirResultsAreLeftOutButNotWhatStandsBesideThem() {
        Talk claude = new Talk("anthropic", ROOMY, Limits.DEFAULT);
        claude.append(
                said("The spare key hangs behind the barometer."),
                json("{'role': 'assistant', 'content': [{'type': 'text', 'text': 'Looking at the okapi.'},"
                        + "{'type': 'tool_use', 'id': 'a', 'name': 'mcp__memory__search_history', 'input': {'q': 'key =>'}},"
                        + "{'type': 'tool_use', 'id': 'b', 'name': 'run', 'input': {'type': 'zebra'}}]}"),
                json("{'role': 'user', 'content': [{'type': 'tool_result', 'tool_use_id': 'a', 'content': 'key key'},"
                        + "{'type': 'tool_result', 'tool_use_id': 'b', 'content': 'okapi'}]}"));

        assertThat(List.of("key", "okapi", "zebra", "=>"))
                .map(query -> claude.reader.search(Talk.ID, query, 5, null).orElseThrow().data().stream()
                        .map(Search.Hit::seq)
                        .sorted()
                        .toList())
                .containsExactly(List.of(1L), List.of(2L, 3L), List.of(2L), List.of());
    }

    @Test
    void coversAHundredThousandItemsAndPagesBack() {
        say("The spare key hangs behind the barometer.");
        for (int batch = 0; batch < 200; batch++) {
            say(IntStream.range(500 * batch, 500 * batch + 500)
                    .mapToObj(i -> "note " + i)
                    .toArray(String[]::new));
        }

        assertThat(search("Where are the spare keys?", 5, null))
                .isEqualTo(new Page<>(List.of(new Search.Hit(1, "The spare key hangs behind the barometer.")), false));
        assertThat(search("note", 2, 600L).data()).extracting(Search.Hit::seq).containsExactly(599L, 598L);
        assertThat(search("note", 2, 0L)).isEqualTo(new Page<>(List.of(), false));
    }

    @Test
    void findsWhateverTheLiteralScanFindsForWordsOfThreeLetters() {
        Random random = new Random(14);
        String[] pieces = {"ab", "n", "t", "u", "Cd", "7", "é", "ß", "設", "定", " ", "\n", "\\", "\"", "_", "😀", "я"};
        for (int i = 0; i < 300; i++) {
            String text =
                    random.ints(12, 0, pieces.length).mapToObj(n -> pieces[n]).collect(Collectors.joining());
            switch (i % 3) {
                case 0 -> say("." + text);
                case 1 -> sayInAscii("." + text);
                default -> talk.send("{}", call("c" + i, "x", text));
            }
        }
        List<Passage> passages = new ArrayList<>();
        talk.reader
                .items(Talk.ID, null, 1000, false)
                .orElseThrow()
                .data()
                .forEach(item -> passages.add(Passage.of(Format.chat(), item.seq(), item.item())));

        for (String query : List.of("abn", "nab", "tcd", "uab", "ab7", "abé", "ßab", "設定", "яab", "cdt")) {
            List<Long> literal = passages.stream()
                    .filter(passage -> new Search(query).match(passage).isPresent())
                    .map(Passage::seq)
                    .toList();
            assertThat(found(query)).as(query).isNotEmpty().containsAll(literal);
        }
    }
}

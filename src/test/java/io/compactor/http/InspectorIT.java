package io.compactor.http;

import static io.compactor.testing.DevProcess.message;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.testing.Browser;
import io.compactor.testing.DevProcess;
import io.compactor.testing.Program;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InspectorIT {
    private static final String MARKUP = "</div><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
            + "<a href=\"javascript:window.ran = 1\">&amp;</a><style>*{display:none}</style>";
    private static final Map<String, Object> SMALL = Map.of("context_window", 4000);

    private static Browser browser;
    private static DevProcess dev;

    @BeforeAll
    static void start() {
        browser = new Browser();
        dev = DevProcess.shared();
    }

    @AfterAll
    static void stop() {
        if (browser != null) {
            browser.close();
        }
    }

    @BeforeEach
    void signIn() {
        browser.emulate(1280, "light");
        browser.open(dev.url + "/");
        browser.awaitText("h1", "");
        if (!browser.texts("#forget").isEmpty()) {
            browser.click("#forget", "Forget");
        }
        enterToken(DevProcess.ADMIN);
        browser.awaitText("h1", "Sessions");
        browser.requests.clear();
        browser.problems.clear();
    }

    @AfterEach
    void nothingBrokeAndNothingCameFromElsewhere() {
        assertThat(browser.problems).isEmpty();
        assertThat(browser.requests).allMatch(url -> url.startsWith("http://127.0.0.1:") && !url.contains("token"));
    }

    @Test
    void aTokenShowsOnlyItsTenantAndDoesOnlyWhatItMay() {
        dev.post("acme/one", Map.of("items", turns(1)));
        dev.post("other/secret", Map.of("items", turns(1)));

        browser.click("#forget", "Forget");
        enterToken("wrong");
        browser.awaitText(".alert", "does not know that token");
        enterToken(DevProcess.ACME_READER);

        browser.eventually(() -> assertThat(browser.texts("tbody th")).containsExactly("acme/one"));
        browser.click("tbody a", "acme/one");
        browser.click(".pin", "Pin");
        browser.awaitText("#notice", "may only read");
        open("other/secret", "");
        browser.awaitText(".alert", "reaches only sessions whose id starts with");
        assertThat(browser.texts(".passage")).isEmpty();
    }

    @Test
    void theListIsFilteredAndOpenedByKeyboard() {
        dev.post("list/fine", Map.of("items", turns(1)));
        dev.post("list/full", Map.of("policy", SMALL, "items", List.of(message("system", "Be brief. ".repeat(2000)))));

        browser.press("/");
        browser.type("list/");
        browser.eventually(() -> assertThat(browser.texts("tbody .state")).containsExactly("ok", "over limit"));
        browser.press("Tab");
        browser.evaluate(
                "const s = document.activeElement; s.value = 'over_limit'; s.dispatchEvent(new Event('change'))");
        browser.eventually(() -> assertThat(browser.texts("tbody th")).containsExactly("list/full"));
        browser.press("Tab");
        browser.press("Enter");

        browser.awaitText(".problem", "context_required_too_large");
    }

    @Test
    void aSessionIsFollowedLiveThroughACompactionAPinAndItsDeletion() {
        dev.post("live", Map.of("policy", SMALL, "items", turns(6)));
        open("live", "");
        browser.awaitText(".legend", "trigger 2,625emergency 3,325limit 3,500");
        dev.post("live", Map.of("items", List.of(message("user", "One more thing"))));
        browser.awaitText(".passage", "One more thing");

        browser.click("button", "Compact now");
        browser.click("dialog button", "Compact");
        browser.awaitText(".passage h3", "Checkpoint");
        JsonNode checkpoint = dev.get("live", "/checkpoints").at("/data/0");
        browser.awaitText(
                ".total",
                String.format(
                        Locale.ROOT,
                        "%,d of 3,500",
                        checkpoint.get("tokens_after").asInt()));
        browser.click("svg .mark", "");
        browser.awaitText(".summary", checkpoint.get("summary").asText());
        browser.awaitText(".references", "test_1.py");
        browser.eventually(() -> assertThat(browser.texts(".originals .passage"))
                .hasSize(checkpoint.get("hidden_through").asInt()));

        browser.click(".originals [data-seq='2'] .pin", "Pin");
        browser.awaitText(".originals [data-seq='2']", "pinned");
        assertThat(dev.get("live", "/context").get("seqs")).anyMatch(seq -> seq.asInt() == 2);

        browser.click("button", "Delete");
        browser.awaitText("dialog", "cannot be undone");
        browser.press("Escape");
        browser.eventually(() -> assertThat(browser.texts("dialog")).isEmpty());
        assertThat(dev.send("GET", "live", "", null).statusCode()).isEqualTo(200);
        browser.click("button", "Delete");
        browser.click("dialog button", "Delete");
        browser.awaitText("h1", "Sessions");
        assertThat(dev.send("GET", "live", "", null).statusCode()).isEqualTo(404);
    }

    @Test
    void aSessionThatIsMadeAnewShowsNothingOfItsPredecessor() {
        dev.post("anew", Map.of("policy", SMALL, "items", turns(30)));
        open("anew", "&tab=checkpoints");
        browser.awaitText(".summary", "Digest");

        dev.post("anew", Map.of("type", "delete"));
        dev.post("anew", Map.of("items", turns(40)));

        browser.awaitText(".panel", "No checkpoint yet");
        assertThat(browser.texts("svg .mark")).isEmpty();
    }

    @Test
    void markupStaysTextInEveryViewAlsoOnADarkPhone() {
        String id = "markup/?#&%41 é " + MARKUP;
        Object call = Map.of("id", "c", "type", "function", "function", Map.of("name", MARKUP, "arguments", MARKUP));
        List<Object> items = List.of(
                message("user", MARKUP),
                Map.of("role", "assistant", "content", MARKUP, "tool_calls", List.of(call)),
                Map.of("role", "tool", "tool_call_id", "c", "content", MARKUP + "x".repeat(500)));
        dev.post(id, Map.of("model", MARKUP, "system", MARKUP, "items", items));
        dev.post(id, Map.of("policy", SMALL, "items", turns(30)));
        browser.emulate(360, "dark");

        assertIsText("tbody th", MARKUP);
        browser.click("tbody a", "markup/");
        assertIsText("h1", id);
        assertIsText(".facts", MARKUP);
        assertIsText(".passage .text", MARKUP);
        open(id, "&tab=checkpoints&generation=1");
        assertIsText(".summary", "<script>");
        assertIsText(".originals .label", MARKUP);
        browser.click(".tabs a", "History");
        browser.awaitText(".search", "Search");
        browser.press("/");
        browser.type("<script> *{display");
        browser.press("Enter");
        assertIsText(".hits mark", "<script>");
        assertThat(browser.evaluate("getComputedStyle(document.body).backgroundColor")
                        .asText())
                .isEqualTo("rgb(17, 20, 25)");
    }

    @Test
    void tenThousandItemsAreChartedSearchedAndPagedWithoutLoadingThem() {
        dev.post("long", Map.of("policy", Map.of("context_window", 1_000_000), "items", turns(5000)));
        open("long", "&tab=history&q=module_4321.py");

        browser.click(".hits a", "#8641");
        browser.awaitText(".chosen", "module_4321.py");
        browser.click(".pager button", "Last");
        browser.awaitText(".passage", "module_5000.py");
        browser.click(".pager button", "Earlier");
        browser.awaitText(".passage:last-child", "#9950");

        assertThat(browser.evaluate("document.querySelector('.plot svg').ariaLabel")
                        .asText())
                .contains("10,000 items");
        assertThat(browser.evaluate("document.querySelectorAll('*').length").asInt())
                .isLessThan(1000);
        assertThat(browser.requests).noneMatch(url -> url.matches(".*/(items|context)\\?.*"));
    }

    @Test
    void replayOpensTheBrowserAndServesItsLogsUntilItIsStopped(@TempDir Path directory) throws IOException {
        Path opener = Files.writeString(directory.resolve("browser"), "#!/bin/sh\necho \"$1\" >\"$0.url\"\n");
        assertThat(opener.toFile().setExecutable(true)).isTrue();
        try (Program replay = Program.compactor(
                Map.of("BROWSER", opener.toString()),
                "replay",
                "examples/coding-session.jsonl",
                "--open",
                "--bootstrap-servers=" + dev.brokers)) {
            String url = replay.awaitOutput("The inspector is at (\\S+) ");
            assertThat(directory.resolve("browser.url")).hasContent(url);

            browser.open(url);
            browser.click("tbody a", "coding-session.jsonl");
            browser.awaitText(".facts", "60 items");
            browser.click("button", "Delete");
            browser.click("dialog button", "Delete");
            browser.awaitText(".pager", "No sessions yet");

            assertThat(replay.terminate().exitCode()).isEqualTo(143);
            assertThat(replay.output()).doesNotContain("Exception");
            browser.awaitText(".alert", "cannot be reached");
        }
    }

    private static void assertIsText(String selector, String text) {
        browser.awaitText(selector, text);
        assertThat(browser.evaluate("window.ran ?? document.querySelectorAll('main :is(script, img, style)').length"))
                .hasToString("0");
        browser.eventually(() -> assertThat(
                        browser.evaluate("document.documentElement.scrollWidth").asInt())
                .isLessThanOrEqualTo(360));
    }

    private static void enterToken(String token) {
        browser.awaitText("h1", "needs a token");
        browser.type(token);
        browser.press("Enter");
    }

    private static void open(String session, String rest) {
        browser.open(dev.url + "/#session=" + URLEncoder.encode(session, UTF_8) + rest);
    }

    private static List<Map<String, String>> turns(int count) {
        return IntStream.rangeClosed(1, count)
                .boxed()
                .flatMap(turn -> List.of(
                        message("user", "Look at module_" + turn + ".py"),
                        message(
                                "assistant",
                                "See test_" + turn + ".py. " + "It works well. ".repeat(count > 100 ? 1 : 49)))
                        .stream())
                .toList();
    }
}

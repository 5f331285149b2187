package io.compactor.http;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the inspector says of one session. */
class InspectorSessionIT extends Inspected {
    private static final String MARKUP = "</div><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
            + "<a href=\"javascript:window.ran = 1\">&amp;</a><style>*{display:none}</style>";

    @Test
    void aHitThatWasCompactedAwayShowsItsMatchAndLeadsToItsSummary() {
        String log = "All is well.\n".repeat(600) + "The Café's retry failed.\n" + "All is well.\n".repeat(600);
        post("s", Map.of("items", List.of(message("user", "Run it"), message("assistant", log))));
        post("s", Map.of("policy", SMALL, "items", turns(30)));
        summarize("s", "The first part.");
        post("s", Map.of("items", turns(10)));
        summarize("s", "The second part.");
        open("s", "&tab=history");

        search("why is the cafe failing");
        browser.awaitText(".hits li", "compacted away");
        browser.click(".hits a", "#2");

        browser.eventually(() -> assertThat(browser.texts(".chosen mark")).containsExactly("Café", "failed"));
        assertThat(List.of(".chosen mark", ".chosen .fate")).allMatch(browser::isInView);
        browser.click(".chosen .fate", "compacted away");
        browser.awaitText(".summary", "The first part.");
        JsonNode rows = get("s", "/checkpoints").get("data");
        assertThat(browser.texts("option:checked, #checkpoint"))
                .anyMatch(label -> label.contains("2: #1 to #" + rows.at("/1/hidden_through") + " (catch-up)"));
        assertThat(browser.texts(".change").get(0)).contains("caught up").doesNotContain("emergency");
        assertThat(browser.texts("svg .urgent")).hasSize(1);
    }

    @Test
    void searchResultsFollowTheSession() {
        post("s", Map.of("items", turns(1)));
        open("s", "&tab=history&q=giraffe");
        browser.awaitText(".panel", "Nothing was found");

        post("s", Map.of("items", List.of(message("user", "Feed the giraffe"))));

        browser.awaitText(".hits", "Feed the giraffe");
        assertThat(browser.texts(".hits .badge")).isEmpty();
    }

    @Test
    void aPinNamesWhatItPushesOut() {
        post("s", Map.of("policy", SMALL, "items", turns(30)));
        summarize("s", "Much was done.");
        List<Long> before = seqs(get("s", "/context"));
        post("s", Map.of("type", "pin", "seqs", List.of(4, 6, 8, 10)));
        List<Long> after = seqs(get("s", "/context"));
        long gone =
                before.stream().filter(seq -> !after.contains(seq)).findFirst().orElseThrow();

        open("s", "&tab=checkpoints");

        browser.awaitText(".effects", "It pushes out #" + gone);
        browser.awaitText(".effects", "It brings back #4, #6, #8, #10.");
        browser.awaitText(".originals [data-seq='" + gone + "']", "pushed out");
    }

    @Test
    void aClipNamesItsItemAndPinningThatWarnsFirst() {
        post(
                "s",
                Map.of(
                        "policy",
                        SMALL,
                        "items",
                        List.of(message("user", "Go"), message("assistant", "word ".repeat(12_000)))));
        open("s", "&tab=checkpoints");
        browser.awaitText(".effects", "It clips #2.");

        browser.click(".tabs a", "Context");
        browser.click("[data-seq='2'] .pin", "Pin");
        browser.awaitText("dialog", "would no longer fit");
        String warned = browser.texts("dialog").get(0).replaceFirst(".* (\\d+%) of the limit.*", "$1");
        assertThat(get("s", "").get("status").asText()).isEqualTo("ok");
        browser.click("dialog button", "Pin anyway");

        browser.awaitText("#notice", "over a limit, with its tokens at " + warned);
    }

    @Test
    void theRulesThatAreCarriedLeadToTheirSource() {
        post("s", Map.of("policy", SMALL, "items", turns(1)));
        post(
                "s",
                Map.of(
                        "items",
                        List.of(message("user", "Never touch the billing tables."), message("assistant", "Yes."))));
        post("s", Map.of("items", turns(30)));
        open("s", "&tab=carried");

        browser.awaitText(".fact", "Never touch the billing tables.");
        browser.click(".fact a", "#3");

        browser.awaitText(".chosen", "Never touch");
    }

    @Test
    void markupStaysTextAndNothingIsCutOffInAnyViewOnADarkPhone() {
        String id = "markup/?#&%41 é " + MARKUP;
        Object call = Map.of("id", "c", "type", "function", "function", Map.of("name", MARKUP, "arguments", MARKUP));
        List<Object> items = List.of(
                message("user", MARKUP),
                Map.of("role", "assistant", "content", MARKUP, "tool_calls", List.of(call)),
                Map.of("role", "tool", "tool_call_id", "c", "content", MARKUP + "x".repeat(500)));
        post(id, Map.of("model", MARKUP, "system", MARKUP, "items", items));
        post(id, Map.of("policy", SMALL, "items", turns(70)));
        browser.emulate(360, "dark");

        assertIsText("tbody th", MARKUP);
        browser.click("tbody a", "markup/");
        assertIsText("h1", id);
        assertIsText(".facts", MARKUP);
        assertIsText(".passage .text", MARKUP);
        browser.click(".tabs a", "Checkpoints");
        assertIsText(".summary", "<script>");
        assertIsText(".originals .label", MARKUP);
        assertThat(browser.evaluate("""
                (picker => {
                  const shown = picker.offsetWidth;
                  Object.assign(picker.style, {flex: 'none', width: 'max-content'});
                  return shown - picker.offsetWidth;
                })(document.querySelector('#checkpoint'))""").asInt()).isNotNegative();
        browser.click(".tabs a", "Carried");
        assertIsText(".carried", "References");
        browser.click(".tabs a", "Cost");
        assertIsText(".cost", "Spent");
        browser.click(".tabs a", "History");
        search("<script> *{display");
        assertIsText(".hits mark", "<script>");
        assertThat(browser.evaluate("getComputedStyle(document.body).backgroundColor")
                        .asText())
                .isEqualTo("rgb(17, 20, 25)");
    }

    @Test
    void tenThousandItemsAreChartedSearchedAndPagedWithoutLoadingThemAndALinkKeepsThePage() {
        post("long", Map.of("policy", Map.of("context_window", 1_000_000), "items", turns(5000)));
        open("long", "&tab=history&q=module_4321.py");

        browser.click(".hits a", "#8641");
        browser.awaitText(".chosen", "module_4321.py");
        browser.click(".pager button", "Last");
        browser.awaitText(".passage", "module_5000.py");
        browser.click(".pager button", "Earlier");
        browser.awaitText(".passage:last-child", "#9950");
        browser.open(browser.evaluate("location.href").asText());
        browser.awaitText(".passage:last-child", "#9950");

        assertThat(browser.evaluate("document.querySelector('.plot svg').ariaLabel")
                        .asText())
                .contains("10,000 items");
        assertThat(browser.evaluate("document.querySelectorAll('*').length").asInt())
                .isLessThan(1000);
        assertThat(browser.requests).noneMatch(url -> url.matches(".*/(items|context)\\?.*"));
    }

    private static List<Long> seqs(JsonNode context) {
        return context.get("seqs").valueStream().map(JsonNode::asLong).toList();
    }

    private void assertIsText(String selector, String text) {
        browser.awaitText(selector, text);
        assertThat(browser.evaluate("window.ran ?? document.querySelectorAll('main :is(script, img, style)').length"))
                .hasToString("0");
        browser.eventually(() -> assertThat(
                        browser.evaluate("document.documentElement.scrollWidth").asInt())
                .isLessThanOrEqualTo(360));
    }
}

package io.compactor.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The inspector's views of many sessions. */
class InspectorListIT extends Inspected {
    private static final Map<String, Object> HELLO = Map.of("items", turns(1));

    @Test
    void theEmptyPageSaysWhatThisIsAndItsCommandMakesASession(@TempDir Path directory) {
        Path curl = Needs.program("curl");
        switchTo(ACME);
        browser.awaitText(".welcome", "context window");

        String command = browser.texts(".welcome pre").get(0);
        Program.run(
                        directory,
                        Map.of("TOKEN", ACME, "PATH", curl.getParent().toString()),
                        List.of("/bin/sh", "-c", command))
                .success();

        awaitRows("acme/hello");
    }

    @Test
    void aTokenShowsOnlyItsTenantAndIsOfferedOnlyWhatItMay() {
        post("acme/one", HELLO);
        post("other/secret", HELLO);

        switchTo("wrong");
        browser.awaitText(".alert", "does not know that token");
        enterToken(ACME_READER);

        awaitRows("acme/one");
        browser.click("tbody a", "acme/one");
        browser.awaitText(".passage", "module_1.py");
        browser.awaitText(".facts", "read only");
        assertThat(browser.texts("main button")).isEmpty();
        open("other/secret", "");
        browser.awaitText(".alert", "reaches only sessions whose id starts with");
        assertThat(browser.texts(".passage")).isEmpty();
    }

    @Test
    void anyPartOfAnIdAndOneFilterForAllUnhealthySessionsAreReachedByKeyboard() {
        post("acme/Billing-fine", HELLO);
        post("acme/billing-full", Map.of("policy", SMALL, "system", "Be brief. ".repeat(2000)));
        post("acme/billing-waiting", Map.of("policy", SMALL, "items", turns(30)));
        post("acme/other", Map.of("policy", SMALL, "items", turns(30)));
        switchTo(ACME);
        browser.awaitText("tbody", "other");

        browser.press("/");
        browser.type("bill");
        awaitRows("acme/Billing-fine", "acme/billing-full", "acme/billing-waiting");
        browser.press("Tab");
        browser.press("ArrowDown");
        awaitRows("acme/billing-full", "acme/billing-waiting");
        browser.press("Tab");
        browser.press("Enter");

        browser.awaitText(".problem", "context_required_too_large");
    }

    @Test
    void backAndTheLinkToTheListKeepItsFilterAndItsPage() {
        IntStream.range(100, 350)
                .forEach(n -> cluster.instances
                        .get(0)
                        .submit((n % 2 == 0 ? "even-" : "odd-") + n, Client.HELLO.getBytes(UTF_8), null, null)
                        .join());
        browser.press("/");
        browser.type("dd-");
        browser.awaitText("tbody tr:first-child", "odd-101");
        browser.click(".pager a", "Next");

        for (Runnable back :
                List.<Runnable>of(() -> browser.evaluate("history.back()"), () -> browser.click(".back", ""))) {
            browser.click("tbody a", "odd-303");
            browser.awaitText(".passage", "Hello");
            back.run();
            browser.awaitText("tbody tr:first-child", "odd-301");
            assertThat(browser.evaluate("document.querySelector('input').value").asText())
                    .isEqualTo("dd-");
        }
        browser.click(".pager a", "Previous");
        browser.awaitText("tbody tr:first-child", "odd-101");
    }

    @Test
    void anIdOfOneSpaceIsShownAndOpened() {
        post(" ", HELLO);

        browser.click("tbody a", "␣");

        browser.awaitText("h1", "␣");
        browser.awaitText(".passage", "module_1.py");
    }

    @Test
    void aConversationsBranchesAndSubAgentsAreShownTogether() {
        List<Map<String, String>> edited = new ArrayList<>(turns(3));
        edited.set(3, message("assistant", "Another answer"));
        call("model", ACME, "s", "", turns(3));
        call("model", ACME, "s", "", edited);
        call("model", ACME, "s", "helper", turns(1));
        call("model", ACME, "s2", "", turns(1));

        awaitRows("acme/client/s", "acme/client/s/helper", "acme/client/s~1.0", "acme/client/s2");
        browser.click("tbody a", "helper");
        browser.click(".tabs a", "Conversation");

        browser.awaitText(".panel", "3 sessions in one conversation");
        assertThat(browser.texts(".panel tbody th"))
                .containsExactly("acme/client/s", "acme/client/s~1.0branch after #3", "acme/client/s/helpersub-agent");
    }

    @Test
    void sessionsAndTenantsShowWhatTheySpentAndSavedAndWhatObserveWouldHaveSaved() {
        for (String id : List.of("acme/a", "acme/b", "loose")) {
            post(
                    id,
                    Map.of(
                            "policy",
                            Map.of("context_window", 4000, "prices", List.of(900, 900, 900)),
                            "items",
                            turns(30)));
            summarize(id, "Much was done.");
            post(id, Map.of("items", turns(2)));
        }
        call("watched", ACME, "w", "", turns(30));
        JsonNode applied = get("acme/a", "").get("account");
        double wouldSave = get("acme/client/w", "").at("/account/saved").asDouble();
        assertThat(List.of(applied.get("saved").asDouble(), wouldSave)).allMatch(saved -> saved > 0);

        browser.click(".masthead a", "Spending");
        browser.eventually(() -> assertThat(browser.texts(".tenants tbody th"))
                .containsExactly("No tenant", "acme/", "acme/only observed"));
        assertFigure(
                ".tenants tr:nth-child(2) [data-label='With compaction']",
                2 * applied.get("cost").asDouble());
        assertFigure(
                ".tenants tr:nth-child(2) [data-label=Saved]",
                2 * applied.get("saved").asDouble());
        assertFigure(".tenants tr:nth-child(3) [data-label=Saved]", wouldSave);
        browser.click(".tenants a", "acme/");
        awaitRows("acme/a", "acme/b", "acme/client/w");

        open("acme/a", "&tab=cost");
        browser.awaitText(".ledger", "Spent, summaries included");
        assertFigure(".ledger b", applied.get("saved").asDouble());
        open("acme/client/w", "&tab=cost");
        browser.awaitText(".ledger", "Would have saved");
        assertFigure(".ledger b", wouldSave);
    }

    private void assertFigure(String selector, double expected) {
        String shown = browser.texts(selector).get(0).replaceFirst("^\\D*([\\d.]+).*", "$1");
        assertThat(Double.parseDouble(shown)).isCloseTo(expected, withinPercentage(1));
    }

    private void awaitRows(String... ids) {
        browser.eventually(() -> assertThat(browser.texts(".sessions tbody a")).containsExactly(ids));
    }
}

package io.compactor.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.Failure;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The inspector while the summarizer or the service fails. */
class InspectorTroubleIT extends Inspected {
    @Test
    void aFailingSummarizerIsNamedAndItsLateSummaryIsNoEmergency() {
        post("s", Map.of("policy", SMALL, "items", turns(30)));
        open("s", "&tab=checkpoints");
        browser.awaitText(".change", "reached the emergency level of the time");

        cluster.failRequests(Failure.of(Failure.Type.AUTH, "the key is wrong"));
        browser.awaitText(".problem", "The summarizer is failing");
        browser.awaitText(".problem", "the key is wrong");
        summarize("s", "Much was done.");
        browser.eventually(() -> assertThat(browser.texts(".problem")).isEmpty());

        browser.click("#next:enabled", "Next");
        browser.awaitText(".summary", "Much was done.");
        assertThat(browser.texts(".change").get(0)).contains("caught up").doesNotContain("emergency");
    }

    @Test
    void theLateSummaryOfALeftBranchIsNoSecondRewind() {
        post("s", Map.of("items", turns(10)));
        post("s", Map.of("type", "rewind", "to", 2, "summarize", true));
        summarize("s", "That led nowhere.");

        open("s", "&generation=2");
        browser.awaitText(".change", "The summary of the branch that a rewind left has arrived");
        assertThat(browser.texts(".effects")).containsExactly("No item leaves the context or returns to it.");
    }

    @Test
    void whatWasAskedForDuringAnOutageShowsAfterIt() {
        post("s", Map.of("items", turns(3)));
        open("s", "&tab=history&q=module_1.py");
        browser.awaitText(".hits li:first-child", "module_1.py");

        stopService();
        search("module_2.py");
        browser.awaitText(".alert", "cannot be reached");
        assertThat(browser.texts(".hits")).isEmpty();
        startService();
        browser.awaitText(".hits li:first-child", "module_2.py");

        stopService();
        browser.click(".tabs a", "Context");
        browser.awaitText(".alert", "cannot be reached");
        startService();
        browser.awaitText(".passage", "module_3.py");
        browser.eventually(() -> assertThat(browser.texts(".alert")).isEmpty());
    }

    @Test
    void aHungServiceGetsAWarningUntilItAnswers() {
        post("s", Map.of("items", turns(1)));
        open("s", "");
        browser.awaitText(".passage", "module_1.py");

        // Every read of the sessions waits for this lock.
        synchronized (cluster) {
            browser.click(".tabs a", "History");
            browser.awaitText(".alert", "not answering");
        }

        browser.awaitText(".passage", "module_1.py");
        assertThat(browser.texts(".alert")).isEmpty();
    }

    @Test
    void aSessionThatIsMadeAnewShowsNothingOfItsPredecessor() {
        post("anew", Map.of("policy", SMALL, "items", turns(30)));
        open("anew", "&tab=checkpoints");
        browser.awaitText(".summary", "Digest");

        post("anew", Map.of("type", "delete"));
        post("anew", Map.of("items", turns(40)));

        browser.awaitText(".panel", "No checkpoint yet");
        assertThat(browser.texts("svg .mark")).isEmpty();
    }

    @Test
    void anAddressThatNamesNothingSaysSo() {
        post("s", Map.of("policy", SMALL, "items", turns(30)));
        post("s", Map.of("type", "rewind", "to", 58));

        for (List<String> wrong : List.of(
                List.of("&tab=history&seq=99999", "There is no item #99999. This session has 60 items."),
                List.of("&generation=998", "There is no checkpoint 998."),
                List.of("&seq=99998", "There is no item #99998."),
                List.of("&tab=history&seq=x", "There is no item #x."),
                List.of("&tab=history&after=99999", "no such page"),
                List.of("&tab=checkpoints&generation=999", "There is no checkpoint 999."),
                List.of("&tab=nope", "There is no tab"))) {
            open("s", wrong.get(0));
            browser.awaitText(".missing", wrong.get(1));
            assertThat(browser.texts(".passage, .summary")).isEmpty();
        }
        open("s", "&tab=history&seq=60");
        browser.awaitText(".chosen[data-seq='60']", "left behind by a rewind");
    }
}

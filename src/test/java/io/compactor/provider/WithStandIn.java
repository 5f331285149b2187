package io.compactor.provider;

import io.compactor.records.CompactionResult;
import io.compactor.testing.StandInModel;
import io.compactor.testing.SummaryRequests;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A stand-in model for each test, and real summarizers that call it. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class WithStandIn {
    public static final String KEY = "sk-not-a-real-key";

    public final StandInModel model = new StandInModel();
    public final MeterRegistry meters = new SimpleMeterRegistry();

    @AfterEach
    public void stopModel() {
        model.close();
    }

    public SummarizerSettings settings(String fields) {
        return SummaryRequests.settings(model.url(), fields);
    }

    public Summarizers summarizers(Map<String, SummarizerSettings> settings) {
        return new Summarizers(settings, Map.of("KEY", KEY), meters);
    }

    public Summarizers summarizer(String fields) {
        return summarizers(Map.of("default", settings(fields)));
    }

    public CompactionResult ask(String settings, String request) {
        return summarizer(settings).summarize(SummaryRequests.request(request)).join();
    }

    StandInModel.Call lastCall() {
        return model.calls().get(model.calls().size() - 1);
    }
}

package io.compactor.session.plan;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.session.state.Appender;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.Log;
import io.compactor.session.state.Pins;
import io.compactor.session.state.PromptPart;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.RawJson;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A list of items as a log that lies in no store, for planning. An item's seq is its place in the list, from 1. */
@Internal
public final class ListLog extends Log {
    /** No Kafka record is written here, so the byte limits do not apply. */
    private static final Limits UNBOUNDED = new Limits(1 << 30, 1 << 30, Integer.MAX_VALUE, 900);

    private final List<Entry> entries;
    private final List<Checkpoint> checkpoints = new ArrayList<>(List.of(Checkpoint.START));
    private final Map<List<Long>, Entry> variants = new HashMap<>();
    private Header header;

    /** {@code trees} are the parsed {@code items}. */
    public ListLog(String name, Format format, Policy policy, String model, List<Item> items, List<JsonNode> trees) {
        super(name, UNBOUNDED);
        header = Header.of(0, format, policy);
        header = header.with(header.setup().toBuilder().setModel(model));
        Appender.Appended appended = new Appender(this, null, true).append(items, trees, 0);
        entries = appended.entries();
        header = header.with(appended.counts());
    }

    /** The budgets of a round go by the floor. */
    public void recordFloor(LoadedView view) {
        header = header.with(header.counts().toBuilder().setFloor(view.floor().stored()));
    }

    /** Makes the plan's layout the view. */
    public void apply(Plan.Hide plan) {
        Layout layout = plan.layout();
        long before = header.tokens();
        header = header.with(layout.counts(header.counts())).with(layout.generation(header.generation()));
        layout.newVariants()
                .forEach(
                        (seq, entry) -> variants.put(List.of(header.generation().getNumber(), seq), entry));
        checkpoints.add(layout.checkpoint(plan.cause(), 0, before, header));
    }

    @Override
    public Header header() {
        return header;
    }

    @Override
    public Checkpoint checkpoint(long generation) {
        return checkpoints.get((int) generation);
    }

    @Override
    public Pins pins() {
        return Pins.NONE;
    }

    @Override
    public @Nullable RawJson prompt(PromptPart part) {
        return null;
    }

    @Override
    protected Entry original(long seq) {
        return entries.get((int) seq - 1);
    }

    @Override
    protected Entry variant(long generation, long seq) {
        return Objects.requireNonNull(variants.get(List.of(generation, seq)));
    }
}

package io.compactor.session.plan;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.compactor.records.Policy;
import io.compactor.session.CheckpointMessage;
import io.compactor.session.state.Entry;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.summary.Passage;
import io.compactor.summary.state.WorkingState;
import io.compactor.transcript.Details.Trait;
import io.compactor.transcript.Part;
import io.compactor.transcript.Role;
import io.compactor.transcript.content.Content;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;

/** Brings a history's working state up to its second cursor. The state knows of nothing later, so it follows rewinds. */
final class StateWriter {
    /** How much is read in one command, from the newest item back. */
    private static final int MOST_BYTES = 32 << 20;

    /** Straight after a result, a text that starts so is a file which the agent has loaded. */
    private static final Pattern DOCUMENT = Pattern.compile("\\s*+(?:#+ |---)");

    private final LoadedView view;
    private final Log log;
    private final Policy policy;

    StateWriter(LoadedView view) {
        this.view = view;
        this.log = view.log;
        this.policy = view.header.policy();
    }

    /** A history from a release or a policy without working state catches up here. */
    History caughtUp(History history, List<Long> openBefore) {
        long from = history.stateThrough();
        if (from >= history.hidden() || policy.workingStateTokens() == 0) {
            return history;
        }
        List<Passage> passages = new ArrayList<>();
        long bytesLeft = MOST_BYTES;
        for (long seq = history.hidden(); seq > from && bytesLeft > 0; seq = view.branch.before(seq)) {
            Entry entry = log.entry(seq);
            bytesLeft -= Math.min(entry.bytes(), MOST_BYTES / 8);
            passages.add(passage(entry));
        }
        Collections.reverse(passages);
        WorkingState state = history.workingState();
        long seed = view.header.counts().getSeed();
        if (seed > from && seed <= history.hidden() && view.branch.contains(seed)) {
            String carried = CheckpointMessage.in(log.passage(log.entry(seed)).parts())
                    .map(CheckpointMessage::workingState)
                    .orElse("");
            state = state.withRendered(carried, seed);
        }
        List<Passage> stillOpen = openBefore.stream()
                .filter(seq -> seq <= from)
                .map(seq -> log.passage(log.entry(seq)))
                .toList();
        return stored(history, state.after(stillOpen, passages, policy));
    }

    /** Adds the rules that a summary of the items after {@code from} nominates. */
    History withNominated(History history, long from) {
        if (policy.workingStateTokens() == 0 || history.stateThrough() < history.hidden()) {
            return history;
        }
        return stored(
                history,
                history.workingState().withNominated(history.summary(), () -> requests(from, history.summarized())));
    }

    private List<Passage> requests(long from, long through) {
        List<Passage> requests = new ArrayList<>();
        long bytesLeft = MOST_BYTES;
        for (long seq = through; seq > from && bytesLeft > 0; ) {
            long request = log.entry(seq).request();
            if (request <= from) {
                break;
            }
            Entry entry = log.entry(request);
            bytesLeft -= entry.bytes();
            requests.add(passage(entry));
            seq = view.branch.before(request);
        }
        return requests;
    }

    private History stored(History history, WorkingState state) {
        return history.withWorkingState(state.within(view.budgets.storedState), history.hidden());
    }

    /** Without the text that is surely not typed: that of attachments, and of a message that the platform may have sent. */
    private Passage passage(Entry entry) {
        Passage passage = log.passage(entry);
        if (entry.role() != Role.USER) {
            return passage;
        }
        List<Part> parts = new ArrayList<>(passage.parts());
        if (!entry.isRequest() || entry.facts().has(Trait.BESIDE_OUTPUT)) {
            parts.removeIf(Part.Text.class::isInstance);
        } else if (entry.item().json().tree().path("content") instanceof ArrayNode blocks) {
            for (JsonNode block : blocks) {
                if (Content.type(block).equals("document")) {
                    parts.remove(new Part.Text(block.path("source").path("data").asText("")));
                }
            }
        }
        if (followsOutput(entry)) {
            parts.removeIf(part -> part instanceof Part.Text said
                    && DOCUMENT.matcher(said.text()).lookingAt());
        }
        return passage.withParts(parts);
    }

    private boolean followsOutput(Entry message) {
        long before = view.branch.before(message.seq());
        return !message.facts().results().isEmpty()
                || (before != 0
                        && !log.entry(before).role().byModel()
                        && !log.entry(before).role().instructs());
    }
}

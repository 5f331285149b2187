package io.compactor.transcript.convert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.compactor.Internal;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.Pairing;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import io.compactor.transcript.content.Content;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Converts one transcript from left to right. A group stays a group, so a cut may fall wherever it could before. What
 * was untidy stays so, and a view repairs it as in any session.
 */
@Internal
public final class Converter {
    private final Format from;
    private final Losses lost = new Losses();
    private final Mapping source;
    private final Mapping target;
    private final Pairing pairing;
    private final long mostMergedBytes;
    private final Consumer<Converted> out;
    private final Names names = new Names();
    private final List<Block> system = new ArrayList<>();

    /** The calls that wait for a result, and beside each the call that it became. */
    private final List<Pairing.Open> open = new ArrayList<>();

    private final List<Block.Call> became = new ArrayList<>();

    /** The message that the next item may continue, and the user messages that must wait until the calls are answered. */
    private Message held = Message.NOTHING;

    private final List<Message> waiting = new ArrayList<>();
    private long heldSeq;
    private long heldBytes;
    private long lastSeq;
    private boolean started;

    /** A new item, and the first of the old ones that it was made from. That seq never falls. */
    public record Converted(long fromSeq, RawJson item) {}

    /** Results are joined in one message only up to {@code mostMergedBytes}. */
    public Converter(Format from, Format to, long mostMergedBytes, Consumer<Converted> out) {
        this.from = from;
        this.source = Mapping.of(from, lost);
        this.target = Mapping.of(to, lost);
        this.pairing = new Pairing(from, Pairing.State.START);
        this.mostMergedBytes = mostMergedBytes;
        this.out = out;
    }

    /** Takes the top-level system prompt, before any item. */
    public void addSystem(JsonNode prompt) {
        system.add(new Block.Text(Content.text(prompt)));
    }

    /** The new system prompt, which is whole once an item has come out. */
    public Optional<String> system() {
        return Optional.of(Block.text(system)).filter(text -> !text.isBlank());
    }

    public ArrayNode tools(JsonNode definitions) {
        lost.at(0);
        ArrayNode converted = Json.array();
        for (JsonNode definition : definitions) {
            List<Tool> tools = source.readTool(definition);
            tools.forEach(tool -> converted.add(target.writeTool(tool)));
            if (tools.isEmpty()) {
                lost.add("tool:" + Content.type(definition));
            }
        }
        return converted;
    }

    /** Takes the next item, which is well-formed. What it becomes may come out later. */
    public void add(long seq, RawJson item) {
        JsonNode tree = item.tree();
        Facts facts = from.read(item, tree).facts();
        boolean awaited = pairing.awaitsResults();
        Pairing.Step step = pairing.next(seq, facts);
        if (step.startsGroup() || step.startsResponse()) {
            flush();
        }
        lastSeq = seq;
        lost.at(seq);
        Message message = fitted(source.read(tree), seq, facts, step);
        if (message.blocks().isEmpty()) {
            return;
        }
        if (message.instructs() && !started && target.keepsSystemApart()) {
            system.addAll(message.blocks());
        } else if (awaited
                && facts.role() != Role.USER
                && message.role().equals(Message.USER)
                && !message.hasResults()) {
            waiting.add(message);
        } else {
            hold(message, item.length());
        }
    }

    /** Counts something of the session, other than an item, that cannot go along. */
    public void drop(String kind) {
        lost.at(0);
        lost.add(kind);
    }

    /** Gives out what is held back, and returns all that had no counterpart. */
    public List<Dropped> finish() {
        flush();
        return lost.list();
    }

    private Message fitted(Message message, long seq, Facts facts, Pairing.Step step) {
        Iterator<Optional<Pairing.Open>> answers = step.answers().iterator();
        List<Block> blocks = new ArrayList<>();
        List<Block.Call> calls = new ArrayList<>();
        for (Block block : message.blocks()) {
            if (block instanceof Block.Result result) {
                blocks.add(answering(answers.next().flatMap(this::close), result));
            } else if (block instanceof Block.Call call) {
                String arguments = call.arguments().isBlank() && !call.freeText() ? "{}" : call.arguments();
                calls.add(new Block.Call(
                        names.newCallId(call.id()), Names.ofTool(call.name()), arguments, call.freeText()));
                blocks.add(calls.get(calls.size() - 1));
            } else {
                fitted(block, message.role().equals(Message.USER)).ifPresent(blocks::add);
            }
        }
        step.passed().forEach(this::close);
        facts.calls().forEach(call -> open.add(new Pairing.Open(call, seq)));
        became.addAll(calls);
        return new Message(message.role(), blocks);
    }

    /** Blank text goes, since Anthropic refuses it. No provider takes media from the model or in an instruction. */
    private Optional<Block> fitted(Block block, boolean fromUser) {
        Block fitted = block instanceof Block.Text ? block : fromUser ? target.fitted(block) : lost.mark("media", "");
        return fitted instanceof Block.Text text && text.text().isBlank() ? Optional.empty() : Optional.of(fitted);
    }

    private Optional<Block.Call> close(Pairing.Open call) {
        int index = open.indexOf(call);
        if (index < 0) {
            return Optional.empty();
        }
        open.remove(index);
        return Optional.of(became.remove(index));
    }

    /** A result with no call gets an id that no call has. */
    private Block answering(Optional<Block.Call> call, Block.Result result) {
        String id = call.map(Block.Call::id).orElseGet(() -> names.newCallId(result.id()));
        List<Block> content = new ArrayList<>();
        result.content().forEach(block -> fitted(block, true).ifPresent(content::add));
        if (!target.takesMediaInResults() && !Block.onlyText(content)) {
            List<Block> media = new ArrayList<>(List.of(new Block.Text("[compactor: media from call " + id + "]")));
            content.stream().filter(block -> !(block instanceof Block.Text)).forEach(media::add);
            waiting.add(new Message(Message.USER, media));
            content.removeIf(block -> !(block instanceof Block.Text));
            content.add(new Block.Text("[compactor: its media follows]"));
        }
        return new Block.Result(id, content, call.map(Block.Call::freeText).orElse(false));
    }

    /** Joins the items of one response, and the results of one turn. */
    private void hold(Message message, int bytes) {
        boolean continuesResponse =
                message.role().equals(Message.ASSISTANT) && held.role().equals(Message.ASSISTANT);
        boolean addsResults = message.hasResults()
                && held.hasResults()
                && held.said().isEmpty()
                && heldBytes + bytes <= mostMergedBytes;
        if (!continuesResponse && !addsResults) {
            writeHeld();
            held = new Message(message.role(), new ArrayList<>());
            heldSeq = lastSeq;
            heldBytes = 0;
        }
        held.blocks().addAll(message.blocks());
        heldBytes += bytes;
        started = true;
    }

    private void flush() {
        writeHeld();
        waiting.forEach(message -> write(message, lastSeq));
        waiting.clear();
    }

    private void writeHeld() {
        if (!held.blocks().isEmpty()) {
            write(held, heldSeq);
        }
        held = Message.NOTHING;
    }

    private void write(Message message, long fromSeq) {
        target.write(message).forEach(item -> out.accept(new Converted(fromSeq, RawJson.of(item))));
    }
}

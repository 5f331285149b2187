package io.compactor.session;

import io.compactor.transcript.Call;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Item;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One item of the log, with its place among its ancestors. Never changed once written.
 *
 * @param generation the session's when it arrived; that checkpoint knows its branch
 * @param current whether the model wrote it in answer to a context of that generation
 * @param group the seq of the first item of its group
 * @param request the seq of the latest user request at or before it, or 0
 * @param asyncCall the seq of the async call that it answers, or 0
 * @param marks how many placeholders and marks a view adds for it
 * @param tools for each of its results, the name of the tool; empty if it has no call
 */
record Entry(
        long seq,
        @Nullable String eventId,
        long generation,
        boolean current,
        long group,
        long request,
        long asyncCall,
        int marks,
        List<String> tools,
        Item item) {

    private static final Role[] ROLES = Role.values();

    Facts facts() {
        return item.facts();
    }

    Role role() {
        return item.facts().role();
    }

    boolean startsGroup() {
        return group == seq;
    }

    boolean isRequest() {
        return request == seq;
    }

    /** The same place in the log, showing something else. */
    Entry showing(Item variant) {
        return new Entry(seq, eventId, generation, current, group, request, asyncCall, marks, tools, variant);
    }

    byte[] encode() {
        Encoder out = new Encoder(item.json().length() + 128)
                .optionalText(eventId)
                .number(generation)
                .flag(current)
                .number(seq - group)
                .number(request)
                .number(asyncCall)
                .number(marks)
                .texts(tools);
        writeItem(item, out);
        return out.done();
    }

    static Entry decode(long seq, byte[] value) {
        Decoder in = new Decoder(value);
        return new Entry(
                seq,
                in.optionalText(),
                in.number(),
                in.flag(),
                seq - in.number(),
                in.number(),
                in.number(),
                in.count(),
                in.list(Decoder::text),
                readItem(in));
    }

    static void writeItem(Item item, Encoder out) {
        Facts facts = item.facts();
        out.constant(facts.role())
                .number(facts.tokens())
                .number(facts.reasoningTokens())
                .number(facts.mediaTokens())
                .list(facts.calls(), Entry::writeCall)
                .texts(facts.results())
                .flag(facts.hasThinking())
                .flag(facts.needsTidying())
                .bytes(item.json().bytes());
    }

    static Item readItem(Decoder in) {
        Facts facts = new Facts(
                in.constant(ROLES),
                in.count(),
                in.count(),
                in.count(),
                in.list(Entry::readCall),
                in.list(Decoder::text),
                in.flag(),
                in.flag());
        return new Item(new RawJson(in.bytes()), facts);
    }

    static void writeCall(Call call, Encoder out) {
        out.text(call.id()).text(call.name()).text(call.type()).flag(call.async());
    }

    static Call readCall(Decoder in) {
        return new Call(in.text(), in.text(), in.text(), in.flag());
    }
}

package io.compactor.session.state;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredPromptPart;
import io.compactor.session.store.proto.StoredSetup;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Tokens;
import io.compactor.transcript.tokens.Tools;

/** What a model reads beside the items. Each is stored under the version of the event that set it. */
@Internal
public enum PromptPart {
    SYSTEM,
    TOOLS;

    /** Its version is 0 if the session has none. */
    public StoredPromptPart in(StoredSetup setup) {
        return this == SYSTEM ? setup.getSystem() : setup.getTools();
    }

    public StoredSetup.Builder replacedIn(StoredSetup setup, RawJson value, long version) {
        StoredPromptPart part = StoredPromptPart.newBuilder()
                .setVersion(version)
                .setSize(sizeOf(value).stored())
                .build();
        return this == SYSTEM
                ? setup.toBuilder().setSystem(part)
                : setup.toBuilder().setTools(part);
    }

    public Size sizeOf(RawJson value) {
        JsonNode tree = value.tree();
        int tokens =
                this == TOOLS ? Tools.tokens(value) : Tokens.of(tree.isTextual() ? tree.textValue() : value.toString());
        return new Size(tokens, tokens / 2, value.length());
    }

    public byte[] key(byte[] owner, long version) {
        return Keys.owned(Keys.PROMPT_PART, owner, Stored.number(this), version);
    }
}

package io.compactor.cli.run;

import static io.compactor.cli.run.Streams.json;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import org.junit.jupiter.api.Test;

/** The stand-in's refusals, without which the agents' tests could not fail. */
class ProviderRequestTest {
    @Test
    void thinkingIsRefusedUnderAnotherPrefix() {
        String signature = request("[{'role':'user','content':'One'}]").signature();
        String later =
                "[{'role':'user','content':%s},{'role':'assistant','content':[{'type':'thinking','signature':%s}]},"
                        + "{'role':'user','content':'Go on'}]";

        assertThat(request(later, "One", signature).violations()).isEmpty();
        assertThat(request(later, "Two", signature).violations())
                .singleElement()
                .asString()
                .contains("signature");
    }

    @Test
    void aCallWithoutItsResultIsRefused() {
        String open = "[{'role':'user','content':'One'},{'role':'assistant','content':[{'type':'tool_use','id':'a'}]},"
                + "{'role':'user','content':'Go on'}]";

        assertThat(request(open).violations()).containsExactly("the calls [a] have no result");
    }

    @Test
    void aFifthCacheMarkIsRefused() {
        var marked = json("{'type':'text','text':'One','cache_control':{'type':'ephemeral'}}");
        String messages = "[{'role':'user','content':%s}]";

        assertThat(request(messages, Collections.nCopies(4, marked)).violations())
                .isEmpty();
        assertThat(request(messages, Collections.nCopies(5, marked)).violations())
                .hasSize(1);
    }

    private static ProviderRequest request(String messages, Object... values) {
        return new ProviderRequest("/v1/messages", json("{'messages':" + messages + "}", values));
    }
}

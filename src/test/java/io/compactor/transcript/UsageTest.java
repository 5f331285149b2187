package io.compactor.transcript;

import static io.compactor.transcript.Items.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UsageTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'prompt_tokens':100,'completion_tokens':5,'prompt_tokens_details':{'cached_tokens':70,'cache_write_tokens':20}}",
                "{'input_tokens':100,'output_tokens':5,'input_tokens_details':{'cached_tokens':70,'cache_write_tokens':20}}",
                "{'input_tokens':10,'output_tokens':5,'cache_read_input_tokens':70,'cache_creation_input_tokens':20}"
            })
    void cachedTokensCountOnceForEachProvider(String usage) {
        assertThat(Usage.measured(json(usage))).isEqualTo(new Usage(100, 70, 20, 5));
    }

    @Test
    void aCompactionPassIsBilledButDoesNotMeasureTheContext() {
        JsonNode usage = json("""
                {'input_tokens':30,'output_tokens':3,'iterations':[
                 {'type':'message','input_tokens':10,'output_tokens':1},
                 {'type':'message','input_tokens':20,'output_tokens':2},
                 {'type':'compaction','input_tokens':900,'output_tokens':50}]}""");

        assertThat(Usage.measured(usage)).isEqualTo(new Usage(20, 0, 0, 2));
        assertThat(Usage.billed(usage)).isEqualTo(new Usage(930, 0, 0, 53));
    }

    @Test
    void nonsenseCountsAsNothingAndNothingOverflows() {
        assertThat(Usage.measured(json("{'input_tokens':-5,'output_tokens':'many','cache_read_input_tokens':null}")))
                .isEqualTo(Usage.NONE);
        assertThat(Usage.measured(json("{'prompt_tokens':1e400}")).inputTokens())
                .isEqualTo(1_000_000_000);
    }
}

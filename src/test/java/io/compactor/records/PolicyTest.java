package io.compactor.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.RawJson;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PolicyTest {
    private static JsonNode json(String singleQuoted) {
        return RawJson.of(singleQuoted.replace('\'', '"')).tree();
    }

    private static List<Integer> levels(Policy policy) {
        return List.of(policy.limit(), policy.emergencyTokens(), policy.triggerTokens(), policy.targetTokens());
    }

    private static List<Integer> budgets(Policy policy) {
        return List.of(
                policy.keepRecentTokens(),
                policy.keepUserTokens(),
                policy.summaryMaxTokens(),
                policy.referenceTokens());
    }

    @Test
    void theDefaultsAreTheDocumentedOnes() {
        assertThat(levels(Policy.DEFAULT)).containsExactly(183_616, 174_435, 137_712, 64_265);
        assertThat(budgets(Policy.DEFAULT)).containsExactly(20_000, 11_016, 8_000, 4_000);
    }

    @Test
    void budgetsFollowTheWindowUnlessTheyWereSet() {
        Policy small = Policy.DEFAULT.with(json("{'keep_user_tokens':77}")).with(json("{'context_window':8000}"));

        assertThat(small.limit()).isEqualTo(7_000);
        assertThat(budgets(small)).containsExactly(1_050, 77, 560, 420);
        assertThat(small.effective().path("summary_max_tokens").asInt()).isEqualTo(560);
        assertThat(small.with(json("{'keep_user_tokens':null}")).keepUserTokens())
                .isEqualTo(420);
    }

    @Test
    void aThresholdScalesTheTargetAndTheBudgetsButNotTheEmergencyLevel() {
        Policy early = Policy.DEFAULT.with(json("{'compact_threshold':7500}"));

        assertThat(levels(early)).containsExactly(183_616, 174_435, 7_500, 3_500);
        assertThat(budgets(early)).containsExactly(1_500, 600, 800, 600);
    }

    @Test
    void aPolicyIsRebuiltFromWhatItWasGiven() {
        Policy policy = Policy.DEFAULT.with(json("""
                {'context_window':32000,'auto_compact':false,'clear_tool_outputs':true,'keep_tool_outputs':['plan'],
                 'stale_thinking':'keep','summarizer':'local','summary_instructions':'Ids','max_calls_per_hour':9,
                 'publish_when_idle':'90s','expire_when_idle':'P7D','reference_tokens':0,
                 'compact_when_idle':'5m','compact_by_cost':true,'summarizer_prices':[1,0.1,5]}"""));

        assertThat(Policy.DEFAULT.with(policy.given())).isEqualTo(policy);
        assertThat(policy.expireWhenIdle()).isEqualTo(Duration.ofDays(7));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            context_windw          | 1
            context_window         | '8000'
            context_window         | 99999999999
            reserved_output_tokens | 200000
            overhead_tokens        | 190000
            target_percent         | 90
            trigger_percent        | 99
            emergency_percent      | 101
            compact_threshold      | 180000
            keep_recent_tokens     | -1
            auto_compact           | 'no'
            stale_thinking         | 'maybe'
            keep_tool_outputs      | 'plan'
            summarizer             | ''
            publish_when_idle      | 30
            expire_when_idle       | '0s'
            compact_when_idle      | true
            summary_clip_tokens    | -1
            prices                 | [3, 0.3]
            prices                 | [3, -1, 15]
            summarizer_prices      | ['3', 0.3, 15]
            """)
    void aWrongOrContradictoryValueIsRefusedByItsName(String field, String value) {
        assertThatThrownBy(() -> Policy.DEFAULT.with(json("{'" + field + "':" + value + "}")))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining(field);
    }
}

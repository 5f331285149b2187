package io.compactor.topology.internals;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.streams.errors.StreamsException;
import org.junit.jupiter.api.Test;

class CommitFailuresTest {
    @Test
    void whatARestartingBrokerAnswersDoesNotEndTheProcess() {
        String unexpected = "Unhandled error in EndTxnResponse: " + Errors.UNKNOWN_SERVER_ERROR.message();

        assertThat(passes(Errors.INVALID_TXN_STATE.exception())).isTrue();
        assertThat(passes(new KafkaException(unexpected))).isTrue();
    }

    @Test
    void aMissingAclOrABugStillDoes() {
        assertThat(passes(Errors.GROUP_AUTHORIZATION_FAILED.exception())).isFalse();
        assertThat(passes(new IllegalStateException())).isFalse();
    }

    private static boolean passes(Exception cause) {
        return CommitFailures.isTransient(new StreamsException("Error encountered trying to commit", cause));
    }
}

package io.compactor.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.Random;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FinishedOffsetsTest {
    @Test
    void theCommittedBytesArePinned() {
        FinishedOffsets offsets = new FinishedOffsets();
        offsets.finish(12, 312);
        offsets.finish(0, 10);
        offsets.finish(313, 314);

        assertThat(offsets.commit(FinishedOffsets.METADATA_CHARS)).isEqualTo(new OffsetAndMetadata(10, "v1:AqwCAQE"));
    }

    @Test
    void theNextOwnerKnowsExactlyWhatIsFinished() {
        Random random = new Random(1);
        FinishedOffsets offsets = new FinishedOffsets();
        BitSet finished = new BitSet();
        for (int step = 0; step < 300; step++) {
            int from = random.nextInt(500);
            int to = from + random.nextInt(6);
            offsets.finish(from, to);
            finished.set(from, to);

            FinishedOffsets next = FinishedOffsets.of(offsets.commit(FinishedOffsets.METADATA_CHARS));
            for (int offset = 0; offset < 510; offset++) {
                assertThat(next.firstOpenFrom(offset)).isEqualTo(finished.nextClearBit(offset));
            }
        }
    }

    @Test
    void whatDoesNotFitTheMetadataCountsAsUnfinished() {
        FinishedOffsets offsets = new FinishedOffsets();
        for (long offset = 1; offset < 20_000; offset += 2) {
            offsets.finish(offset, offset + 1);
        }

        OffsetAndMetadata commit = offsets.commit(FinishedOffsets.METADATA_CHARS);

        assertThat(commit.metadata()).hasSizeLessThanOrEqualTo(FinishedOffsets.METADATA_CHARS);
        assertThat(FinishedOffsets.of(commit).firstOpenFrom(2_001)).isEqualTo(2_002);
        assertThat(FinishedOffsets.of(commit).firstOpenFrom(19_999)).isEqualTo(19_999);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "v2:AQE", "v1:!", "v1:AQEB", "v1:________________"})
    void metadataThatCannotBeReadSkipsNothing(String metadata) {
        assertThat(FinishedOffsets.of(new OffsetAndMetadata(5, metadata)).commit(100))
                .isEqualTo(new OffsetAndMetadata(5));
    }
}

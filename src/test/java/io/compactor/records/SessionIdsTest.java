package io.compactor.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class SessionIdsTest {
    @Test
    void anIdHasUpTo256CharactersOfAnyScript() {
        for (String id : List.of("团队/42 é", "😀".repeat(256))) {
            assertThat(SessionIds.fromKey(id.getBytes(UTF_8))).isEqualTo(id);
        }
    }

    @Test
    void aMissingKeyHasItsOwnCode() {
        assertThatThrownBy(() -> SessionIds.fromKey(null))
                .isInstanceOfSatisfying(
                        Refusal.class, refusal -> assertThat(refusal.code()).isEqualTo(Refusal.Code.MISSING_KEY));
    }

    @Test
    void aKeyThatIsTooLongOrNoTextIsRefused() {
        for (byte[] key : List.of("x".repeat(257).getBytes(UTF_8), "a\nb".getBytes(UTF_8), new byte[] {(byte) 0xFF})) {
            assertThatThrownBy(() -> SessionIds.fromKey(key))
                    .isInstanceOfSatisfying(
                            Refusal.class,
                            refusal -> assertThat(refusal.code()).isEqualTo(Refusal.Code.INVALID_SESSION_ID));
        }
    }
}

package io.compactor.http.server;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.compactor.http.TokenSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyringTest {
    private static final TokenSettings FROM_ENV = TokenSettings.of("TOKEN", null, null, null, null);

    @TempDir
    Path folder;

    @Test
    void aTokenFileIsReadHoweverAnEditorSavedIt() throws IOException {
        for (byte[] saved :
                List.of("abc\n".getBytes(UTF_8), "\uFEFFabc\r\n\r\n".getBytes(UTF_8), "abc".getBytes(UTF_16))) {
            Path file = Files.write(folder.resolve("token"), saved);
            Keyring keyring = new Keyring(List.of(TokenSettings.of(null, file.toString(), "t/", null, null)), Map.of());

            assertThat(keyring.authenticate("bearer abc").prefix()).isEqualTo("t/");
        }
    }

    @Test
    void aSecretThatCannotBeUsedStopsTheStartAndIsNotQuoted() {
        TokenSettings fromFile = TokenSettings.of(null, folder.resolve("absent").toString(), null, null, null);

        assertRefused(List.of(FROM_ENV), Map.of(), "http.tokens[0]: token_env names TOKEN, which is not set");
        assertRefused(List.of(fromFile), Map.of(), "absent does not exist");
        assertRefused(List.of(FROM_ENV), Map.of("TOKEN", " \n"), "one word");
        assertRefused(List.of(FROM_ENV), Map.of("TOKEN", "hush hush"), "one word");
        assertRefused(List.of(FROM_ENV, FROM_ENV), Map.of("TOKEN", "hush"), "http.tokens[1]: an earlier entry");
    }

    @Test
    void aTokenNeedsOneSourceAndAKnownScope() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TokenSettings.of("A", "b", null, null, null))
                .withMessageContaining("token_env or token_file");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TokenSettings.of("A", null, null, "admin", null))
                .withMessageContaining("scope");
    }

    private static void assertRefused(List<TokenSettings> tokens, Map<String, String> environment, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Keyring(tokens, environment))
                .withMessageContaining(message)
                .withMessageNotContaining("hush");
    }
}

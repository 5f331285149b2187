package io.compactor.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.session.Caller;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SessionNamesTest {
    private static final Caller ACME = new Caller("acme/", true, null);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Compactor-Session=acme%2Fa+%C3%A9 session-id=s       | acme/a+é
            x-claude-code-session-id=s                           | acme/client/s
            x-claude-code-session-id=s x-claude-code-agent-id=a  | acme/client/s/a
            thread-id=t session-id=s                             | acme/client/s
            thread-id=t                                          | acme/client/t
            x-session-id=parent x-opencode-session-id=own        | acme/client/own
            user-agent=pi                                        |
            """)
    void theFirstHeaderThatNamesASessionCounts(String given, String expected) {
        Map<String, String> headers = Arrays.stream(given.split(" "))
                .map(pair -> pair.split("="))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));

        assertThat(SessionNames.inHeaders(headers::get, ACME)).isEqualTo(expected);
    }

    @Test
    void aClientsIdThatIsNoPlainWordIsHashed() {
        assertThat(Stream.of("x".repeat(300), "x".repeat(301), "a\tb", "s/a", "~gateway/")
                        .map(id -> SessionNames.inHeaders(Map.of("session-id", id)::get, ACME)))
                .doesNotHaveDuplicates()
                .allMatch(name -> name.matches("acme/client/[0-9a-f]{32}"));
    }
}

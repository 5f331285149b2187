package io.compactor.summary;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.summary.References.Kind;
import io.compactor.summary.References.Reference;
import io.compactor.summary.text.Secrets;
import io.compactor.transcript.Json;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every secret here is made up. */
class SecretsTest {
    private static final String BODY = "Made0Up1Made2Up3Made4Up5";

    private final History history = new History();

    @Test
    void aValueBesideItsNameInATableIsASecret() {
        assertMasked("| api_key  |  %s |", "madeUp7value");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DB_PASSWORD=%s",
                "export STRIPE_SECRET_KEY='%s' && make",
                "SMTP_PASS=%s\nPORT=25",
                "{\"clientSecret\": \"%s\", \"id\": 1}",
                "db:\n  password: %s\n  port: 5432",
                "aws_secret_access_key = %s",
                "const apiKey: string = \"%s\";",
                "os.environ['HF_TOKEN'] = '%s'",
                "- name: DB_PASSWORD\n  value: %s",
                "<password>%s</password>",
                "Server=db;Password=%s;Database=main",
                "postgres://app:%s@db.example.com:5432/main",
                "redis://:%s@cache",
                "https://example.com/v1?key=%s&alt=json",
                "curl -H 'Authorization: Basic %s' example.com",
                "curl -H \"X-Api-Key: %s\" example.com",
                "curl -u admin:%s example.com",
                "Cookie: sid=%s",
                "deploy --password %s --force",
                "deploy --api-key=%s",
                "[\"deploy\", \"--password\", \"%s\"]",
                "mysql -h db -p%s main",
                "sshpass -p '%s' ssh host"
            })
    void aValueIsASecretByItsPlace(String form) {
        for (String value :
                List.of("madeUp7value", "madeupvalue", "made/Up+7!x", "3f2b8c1e-9d4a-4c6b-8e2f-1a2b3c4d5e6f")) {
            if (form.contains("?key") && value.equals("madeupvalue")) {
                continue; // A name as vague as this needs a value that looks made up.
            }
            assertMasked(form, value);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ghp_" + BODY,
                "sk-ant-api03-" + BODY,
                "sk-" + BODY,
                "sk_live_" + BODY,
                "xoxb-12-" + BODY,
                "glpat-" + BODY,
                "ya29." + BODY,
                "AKIA" + "MADEUP0KEY1MADE2",
                "eyJhbGciOiJub25lIn0" + ".eyJzdWIiOiJtYWRlLXVwIn0.bWFkZS11cA",
                "q7Xk2LpR9vTz/4WmB8nYc3HdJ+6fGs1AeUq7Xk2L",
                "acme_q7Xk2LpR9vTz4WmB8nYc3HdJ6fGs1AeU"
            })
    void aValueIsASecretByItsShape(String value) {
        assertMasked("It printed\n%s and stopped.", value);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            The password is %s today                     | madeUp7value
            machine example.com login me password %s     | madeUp7value
            sent Bearer %s to it                         | madeUp7value
            PASSWORD="%s"                                | made up of words
            https://hooks.example.com/services/%s        | T0MADE/B0UP/madeUp7value
            """)
    void aValueIsASecretByTheWordsBeforeIt(String form, String value) {
        assertMasked(form, value);
    }

    @Test
    void aPrivateKeyGoesWithOrWithoutItsEnd() {
        String begin = "-----BEGIN RSA PRIVATE" + " KEY-----";
        assertMasked(begin + "%s-----END RSA PRIVATE KEY-----", "\nMIImade+up/Key1\nab12Cd==\n");
        assertMasked(begin + "%s", "\nMIImade+up/Key1\nab12");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 of 3F2B8C1E-9D4A-4C6B-8E2F-1A2B3C4D5E6F",
                "testParsesUtf8HeaderWithBase64EncodedBody toolu_01A9qTz4WmB8nYc3HdJ6fGs1",
                "token = readToken(base64Text); apiKey: config.apiKey, password: userPassword, secret: string",
                "max_tokens: 100000, token_count=1234567 primary_key=order_id2 cacheKey: 'users_v2_all'",
                "api_key_env: OPENAI_API_KEY\npassword_file: /run/secrets/db1\nTOKEN=$GITHUB_TOKEN PWD=/home/dev2",
                "--- PASS: TestRetry2Times\nUnexpected token: identifier\nAuthor: dev2000",
                "http://localhost:8080/users/@me git@example.com:team/repo.git ssh://git@example.com/repo",
                "mkdir -p build2/out && docker run -u 1000:1000 -p 8080:80 image",
                "Reset the password in auth2_view.py, then read task-runner-configuration-v2.md"
            })
    void namesAndCodeStay(String text) {
        assertThat(new Secrets().masked(text)).isEqualTo(text);
    }

    @Test
    void neitherListNorDigestHoldsASecretThatIsRepeatedBare() {
        List<Passage> passages = history.shell("env | sort")
                .result("DB_PASSWORD=madeUp7value")
                .shell("./connect.sh madeUp7value")
                .error("Error: madeUp7value was denied")
                .assistant("I tried `madeUp7value`.")
                .take();

        assertThat(References.NONE.with(passages, List.of(), 500).render(500))
                .contains("DB_PASSWORD", "connect.sh")
                .doesNotContain("madeUp");
        assertThat(Digest.of("", passages, 500))
                .contains("DB_PASSWORD=[secret]", "./connect.sh [secret]")
                .doesNotContain("madeUp");
    }

    @Test
    void whatIsCarriedOverLosesItsSecrets() {
        References carried = new References(List.of(
                new Reference("ghp_" + BODY, Kind.ID, 1, 200),
                new Reference("https://app:madeUp7value@example.com/main", Kind.URL, 1, 200),
                new Reference("parseHeader", Kind.SYMBOL, 1, 200)));

        assertThat(carried.with(List.of(), List.of(), 500).render(500)).isEqualTo("Symbols: parseHeader");
        assertThat(Digest.of("It set TOKEN=madeUp7value", List.of(), 500)).isEqualTo("It set TOKEN=[secret]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"password=", "token:a.", "a://b:", "login ", "eyJ", "secret=a;b", "password: a_b.", "-u a"})
    @Timeout(60)
    void aLongRunOfNearMissesEnds(String piece) {
        assertThat(new Secrets().masked(piece.repeat(20_000) + "\nend")).endsWith("\nend");
    }

    /** Tools often return JSON, in which the same text has its quotes and line breaks escaped. */
    private static void assertMasked(String form, String value) {
        String text = form.formatted(value);
        String masked = form.formatted("[secret]");
        assertThat(new Secrets().masked(text)).isEqualTo(masked);
        assertThat(new Secrets().masked(Json.object().put("output", text).toString()))
                .isEqualTo(Json.object().put("output", masked).toString());
    }
}

package io.compactor.transcript;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.knuddels.jtokkit.Encodings;
import com.knuddels.jtokkit.api.Encoding;
import com.knuddels.jtokkit.api.EncodingType;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TokensTest {
    private static final Encoding O200K = Encodings.newLazyEncodingRegistry().getEncoding(EncodingType.O200K_BASE);

    private static final String CODE = """
            def retry_delay(attempt: int, base_seconds: float = 0.5) -> float:
                # Doubles with each attempt, up to a minute.
                if attempt < 1:
                    raise ValueError(f"attempt must be positive, not {attempt}")
                return min(60.0, base_seconds * 2 ** (attempt - 1))

            export async function loadInvoice(id: string): Promise<Invoice | null> {
              const response = await fetch(`/api/invoices/${id}`, { headers: authHeaders() });
              if (!response.ok) return null;
              return (await response.json()) as Invoice;
            }
            """;

    static Stream<Arguments> texts() {
        Random random = new Random(1);
        byte[] noise = new byte[3_000];
        random.nextBytes(noise);
        ArrayNode rows = Json.array();
        for (int i = 0; i < 50; i++) {
            rows.addObject()
                    .put("id", random.nextInt(99_999))
                    .put("name", "user " + i)
                    .put("is_active", i % 3 == 0);
        }
        String uuids = Stream.generate(() -> new UUID(random.nextLong(), random.nextLong()).toString())
                .limit(50)
                .collect(Collectors.joining("\n"));
        return Stream.of(
                arguments("code", 10, CODE),
                arguments("JSON", 15, rows.toString()),
                arguments("indented JSON", 15, rows.toPrettyString()),
                arguments("base64", 5, Base64.getEncoder().encodeToString(noise)),
                arguments("hex", 5, HexFormat.of().formatHex(noise)),
                arguments("UUIDs", 5, uuids),
                arguments(
                        "English",
                        10,
                        "Please check the settings first, then run the tests again and tell me which of them still fail. If the build is green, we can release on Friday."),
                arguments(
                        "German",
                        25,
                        "Bitte prüfe zuerst die Einstellungen, führe dann die Tests erneut aus und sage mir, welche davon noch fehlschlagen."),
                arguments(
                        "Russian",
                        30,
                        "Пожалуйста, сначала проверь настройки, затем снова запусти тесты и скажи мне, какие из них всё ещё не проходят."),
                arguments(
                        "Arabic",
                        25,
                        "يرجى التحقق من الإعدادات أولاً، ثم تشغيل الاختبارات مرة أخرى وإخباري بأي منها لا يزال يفشل."),
                arguments(
                        "Hindi",
                        30,
                        "कृपया पहले सेटिंग्स जाँचें, फिर परीक्षण दोबारा चलाएँ और मुझे बताएँ कि उनमें से कौन अब भी विफल हैं।"),
                arguments("Chinese", 55, "请先检查配置文件，然后重新运行测试，并告诉我哪些仍然失败。如果构建通过，我们周五就可以发布。"),
                arguments("Japanese", 25, "まず設定を確認してから、もう一度テストを実行し、どれがまだ失敗するか教えてください。"),
                arguments("Korean", 35, "먼저 설정을 확인한 다음 테스트를 다시 실행하고 어떤 것이 아직 실패하는지 알려 주세요."),
                arguments("emoji", 25, "🎉 🚀 👍 🔥 😀 ✅ ❌ 🙏 🐛 📦"));
    }

    @ParameterizedTest(name = "{0} within {1}%")
    @MethodSource("texts")
    void theEstimateIsCloseToARealTokenizer(String kind, int percent, String text) {
        double ratio = (double) Tokens.of(text) / O200K.countTokensOrdinary(text);

        assertThat(ratio).as(kind).isBetween(1 - percent / 100.0, 1 + percent / 100.0);
    }

    @Test
    void plainProseIsOneTokenAWord() {
        assertThat(Tokens.of("then we look at what the report says about it ".repeat(100)))
                .isEqualTo(1_000);
        assertThat(Tokens.of("")).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a", "A", "7", " ", "\t", "\n", "=", "\0", "─", "ế", "語"})
    void aLongRunOfOneCharacterIsNeverAlmostFree(String character) {
        assertThat(Tokens.of(character.repeat(2_000_000))).isBetween(250_000, 2_000_000);
    }
}

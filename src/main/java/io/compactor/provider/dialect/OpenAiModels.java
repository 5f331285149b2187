package io.compactor.provider.dialect;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.provider.SummarizerSettings;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The parameters that only some OpenAI models take. A setting overrides each guess from the model's name. */
final class OpenAiModels {
    /** The major version has one digit, because Azure spells GPT-3.5 as {@code gpt-35}. */
    private static final Pattern GPT = Pattern.compile("(?:^|/)gpt-(\\d)(?:\\.(\\d{1,2}))?(?!\\d)");

    private static final Pattern O_SERIES = Pattern.compile("(?:^|/)o\\d(?:-|$)");

    private OpenAiModels() {}

    /** Reasoning models refuse {@code max_tokens}; Ollama silently ignores {@code max_completion_tokens}. */
    static String chatCapField(SummarizerSettings settings, String model) {
        boolean modern = SummarizerSettings.isOpenAi(settings.baseUrl())
                || isAtLeast(model, 5, 0)
                || O_SERIES.matcher(model).find();
        return Objects.requireNonNullElse(settings.maxTokensField(), modern ? "max_completion_tokens" : "max_tokens");
    }

    /** From gpt-5.6, a prompt is written to the cache at a premium unless caching is explicit and has no breakpoint. */
    static void avoidCacheWrite(SummarizerSettings settings, String model, ObjectNode body) {
        if (Objects.requireNonNullElse(settings.disableCacheWrites(), isAtLeast(model, 5, 6))) {
            body.putObject("prompt_cache_options").put("mode", "explicit");
        }
    }

    private static boolean isAtLeast(String model, int major, int minor) {
        Matcher gpt = GPT.matcher(model);
        if (!gpt.find()) {
            return false;
        }
        int itsMajor = Integer.parseInt(gpt.group(1));
        int itsMinor = gpt.group(2) == null ? 0 : Integer.parseInt(gpt.group(2));
        return itsMajor > major || (itsMajor == major && itsMinor >= minor);
    }
}

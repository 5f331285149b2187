package io.compactor.transcript;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Optional;

/** What providers charge for images, audio, files and ciphertext, none of which costs its length as text. */
final class MediaCost {
    static final Part.Media SEALED_COMPACTION = new Part.Media("compaction", 1_000);

    private static final int UNKNOWN_IMAGE = 1_200;
    private static final int LOW_DETAIL_IMAGE = 85;
    private static final int PAGE = 2_000;
    private static final int BASE64_PER_PAGE = 80_000;
    private static final int BASE64_PER_AUDIO_TOKEN = 2_000;

    private MediaCost() {}

    /** The cost of a content part, if it is media. */
    static Optional<Part.Media> of(JsonNode part) {
        JsonNode source = part.path("source");
        return switch (Content.type(part)) {
            case "image_url" -> {
                JsonNode url = part.path("image_url");
                yield Optional.of(image(
                        url.path("url").asText(url.asText("")),
                        url.path("detail").asText("")));
            }
            case "input_image", "computer_screenshot" ->
                Optional.of(image(
                        part.path("image_url").asText(""), part.path("detail").asText("")));
            case "image" -> Optional.of(claudeImage(source.path("data").asText("")));
            case "input_audio" ->
                Optional.of(new Part.Media("audio", 50 + length(part.findPath("data")) / BASE64_PER_AUDIO_TOKEN));
            case "file", "input_file", "input_video_reference" -> Optional.of(file(part.findPath("file_data")));
            case "document" ->
                switch (Content.type(source)) {
                    case "text", "content" -> Optional.empty();
                    default -> Optional.of(file(source.path("data")));
                };
            default -> Optional.empty();
        };
    }

    /** OpenAI counts 32-pixel patches, up to a budget that depends on the detail asked for. */
    static Part.Media image(String url, String detail) {
        if (detail.equals("low")) {
            return new Part.Media("image", LOW_DETAIL_IMAGE);
        }
        int budget = detail.equals("high") ? 2_500 : 10_000;
        int tokens = ImageSize.of(url)
                .map(size -> (int) Math.ceil(Math.min(budget, size.patches(32)) * 1.2))
                .orElse(UNKNOWN_IMAGE);
        return new Part.Media("image", Math.max(LOW_DETAIL_IMAGE, tokens));
    }

    private static Part.Media claudeImage(String base64) {
        int tokens = ImageSize.of(base64)
                .map(size -> (int) Math.min(4_784, size.within(2_576).patches(28)))
                .orElse(UNKNOWN_IMAGE);
        return new Part.Media("image", tokens);
    }

    private static Part.Media file(JsonNode base64) {
        return new Part.Media("file", PAGE * (1 + length(base64) / BASE64_PER_PAGE));
    }

    private static int length(JsonNode text) {
        return text.asText("").length();
    }
}

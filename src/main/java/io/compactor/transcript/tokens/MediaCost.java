package io.compactor.transcript.tokens;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Part;
import io.compactor.transcript.content.Content;
import io.compactor.transcript.content.StringKinds;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What providers charge for images, audio, files and ciphertext, none of which costs its length as text. */
public final class MediaCost {
    public static final Part.Media SEALED_COMPACTION = new Part.Media("compaction", 1_000);

    private static final int UNKNOWN_IMAGE = 1_200;
    private static final int LOW_DETAIL_IMAGE = 85;
    private static final int PAGE = 2_000;
    private static final int BASE64_PER_PAGE = 80_000;
    private static final int BASE64_PER_AUDIO_TOKEN = 2_000;
    private static final int BASE64_PER_VIDEO_TOKEN = 400;
    private static final int BASE64_PER_TEXT_TOKEN = 5;
    private static final int MOST_TOKENS = 100_000_000;

    private static final String PDF_START = "JVBERi0";
    private static final Pattern MEDIA_PART =
            Pattern.compile("(?:input_|output_)?(image|audio|video|file)(?:_(?:url|file|data|reference))?");
    private static final Pattern MEDIA_WORD = Pattern.compile("image|screenshot|audio|video|pdf|text/|application/");
    private static final List<String> MEDIA_TYPE_FIELDS = List.of("media_type", "mime_type", "mimeType", "type");
    private static final List<String> SOURCE_FIELDS = List.of("file_data", "data", "url", "audio_url", "video_url");
    private static final List<String> FILE_FIELDS = List.of("file", "file_data", "file_id", "file_url", "source");
    /** How the files of each kind start, in base64. */
    private static final Map<String, Pattern> STARTS = Map.of(
            "image", Pattern.compile("iVBORw0KGg|/9j/|R0lGOD|UklGR.{6}XRUJQ"),
            "audio", Pattern.compile("UklGR.{6}XQVZF|SUQz[A-B]|T2dnUw|ZkxhQ"),
            "video", Pattern.compile("AAAA.[GWm2]Z0eX|GkXfo"),
            "pdf", Pattern.compile(PDF_START));

    private MediaCost() {}

    /** The cost of a content part, if it is media. */
    public static Optional<Part.Media> of(JsonNode part) {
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
            case "document" ->
                switch (Content.type(source)) {
                    case "text", "content" -> Optional.empty();
                    default -> Optional.of(file(source.path("data").asText("")));
                };
            default -> ofNamedKind(part);
        };
    }

    private static Optional<Part.Media> ofNamedKind(JsonNode part) {
        Matcher type = MEDIA_PART.matcher(Content.type(part));
        // A directory listing has entries of the type `file` too.
        if (!type.matches()
                || (type.group(1).equals("file") && FILE_FIELDS.stream().noneMatch(part::has))) {
            return Optional.empty();
        }
        String source = SOURCE_FIELDS.stream()
                .map(part::findPath)
                .filter(JsonNode::isTextual)
                .findFirst()
                .map(JsonNode::textValue)
                .orElse("");
        return Optional.of(priced(type.group(1), source));
    }

    /** The cost of an encoded string, if its start, its key or a field beside it shows that it is media. */
    public static Optional<Part.Media> ofEncoded(JsonNode holder, String key, String value) {
        for (Map.Entry<String, Pattern> start : STARTS.entrySet()) {
            if (start.getValue().matcher(value).lookingAt()) {
                return Optional.of(priced(start.getKey(), value));
            }
        }
        String header = value.substring(0, dataStart(value));
        StringBuilder names = new StringBuilder(header).append(' ').append(key);
        MEDIA_TYPE_FIELDS.forEach(
                field -> names.append(' ').append(holder.path(field).asText("")));
        Matcher word = MEDIA_WORD.matcher(names.toString().toLowerCase(Locale.ROOT));
        if (word.find() && !StringKinds.isSeal(key, value)) {
            return Optional.of(priced(word.group(), value));
        }
        return header.isEmpty() ? Optional.empty() : Optional.of(file(value));
    }

    private static Part.Media priced(String kind, String source) {
        return switch (kind) {
            case "image", "screenshot" -> image(source, "");
            case "audio" -> new Part.Media("audio", 50 + source.length() / BASE64_PER_AUDIO_TOKEN);
            case "video" -> new Part.Media("video", PAGE + source.length() / BASE64_PER_VIDEO_TOKEN);
            default -> file(source);
        };
    }

    /** OpenAI counts 32-pixel patches, up to a budget that depends on the detail asked for. */
    public static Part.Media image(String url, String detail) {
        // Gateways take a PDF in an image's place.
        if (url.startsWith(PDF_START, dataStart(url))) {
            return file(url);
        }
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

    private static Part.Media file(String source) {
        if (source.startsWith("data:text/")) {
            return new Part.Media("file", 1 + source.length() / BASE64_PER_TEXT_TOKEN);
        }
        int start = dataStart(source);
        long pages = source.startsWith(PDF_START, start) ? PdfPages.in(source.substring(start)) : 0;
        long tokens = PAGE * (pages > 0 ? pages : 1 + source.length() / BASE64_PER_PAGE);
        return new Part.Media("file", (int) Math.min(MOST_TOKENS, tokens));
    }

    private static int dataStart(String source) {
        return source.startsWith("data:") ? source.indexOf(',') + 1 : 0;
    }
}

package io.compactor.transcript.tokens;

import static io.compactor.transcript.Items.json;
import static org.assertj.core.api.Assertions.assertThat;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Base64;
import java.util.HexFormat;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MediaCostTest {
    private static String image(String type, int width, int height) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        ImageIO.write(new BufferedImage(width, height, BufferedImage.TYPE_BYTE_GRAY), type, bytes);
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }

    private static int cost(String part) {
        return MediaCost.of(json(part)).orElseThrow().tokens();
    }

    @ParameterizedTest
    @ValueSource(strings = {"png", "jpeg", "gif"})
    void anImagesSizeIsReadFromItsHeader(String type) throws IOException {
        assertThat(ImageSize.of(image(type, 300, 70))).contains(new ImageSize(300, 70));
    }

    @ParameterizedTest
    @CsvSource({
        "58, 0a000000 00000000 2b0100 450000",
        "4c, 0a000000 2f 2b411100 0000000000",
        "20, 0a000000 000000 9d012a 2c01 4600"
    })
    void eachKindOfWebpHeaderIsRead(String kind, String chunk) {
        byte[] header = HexFormat.of().parseHex("524946460000000057454250565038" + kind + chunk.replace(" ", ""));

        assertThat(ImageSize.of(Base64.getEncoder().encodeToString(header))).contains(new ImageSize(300, 70));
    }

    @ParameterizedTest
    @CsvSource({"1024, high, 1229", "2048, high, 3000", "1024, low, 85"})
    void openAiImagesCostWhatOpenAiDocuments(int side, String detail, int tokens) throws IOException {
        String url = "data:image/png;base64," + image("png", side, side);

        assertThat(cost("{'type':'input_image','image_url':'%s','detail':'%s'}".formatted(url, detail)))
                .isEqualTo(tokens);
        assertThat(cost("{'type':'image_url','image_url':{'url':'%s','detail':'%s'}}".formatted(url, detail)))
                .isEqualTo(tokens);
    }

    @Test
    void claudeImagesCostWhatAnthropicDocuments() throws IOException {
        assertThat(cost("{'type':'image','source':{'type':'base64','data':'%s'}}".formatted(image("png", 1280, 720))))
                .isEqualTo(1_196);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "https://example.com/a.png",
                "data:image/png;base64,iVBORw0K",
                "data:image/jpeg;base64,/9j/4AAA"
            })
    void anImageThatCannotBeReadCostsATypicalAmount(String url) {
        assertThat(cost("{'type':'input_image','image_url':'%s'}".formatted(url)))
                .isEqualTo(1_200);
    }

    @Test
    void aFileCostsByItsPagesNotByItsBase64() {
        assertThat(cost("{'type':'input_file','file_data':'%s'}".formatted("QUJD".repeat(100_000))))
                .isBetween(2_000, 20_000);
    }
}

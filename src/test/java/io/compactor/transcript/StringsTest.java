package io.compactor.transcript;

import static io.compactor.transcript.Items.json;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.transcript.content.UserMessage;
import io.compactor.transcript.tokens.MediaCost;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.zip.DeflaterOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Counting, content and clipping agree on what is text, media and ciphertext. */
class StringsTest {
    private static final String PROSE = "START " + "and so on ".repeat(2_000) + "END";
    private static final String BLOB = blob();

    private static String blob() {
        byte[] bytes = new byte[60_000];
        new Random(1).nextBytes(bytes);
        return Base64.getEncoder().encodeToString(bytes);
    }

    private static Item clipped(Format format, Item item) {
        return Clip.item(format, item, 7, 400, any -> any.facts().tokens());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            anthropic | {'role':'assistant','content':[{'type':'web_fetch_tool_result','tool_use_id':'s','content':{'content':{'type':'document','source':{'type':'text','data':'%s'}}}}]}
            anthropic | {'role':'assistant','content':[{'type':'server_tool_use','id':'s','name':'code','input':{'data':'%s'}}]}
            anthropic | {'role':'user','content':[{'type':'tool_result','tool_use_id':'t','content':[{'type':'search_result','content':[{'type':'text','text':'%s'}]}]}]}
            anthropic | {'role':'user','content':[{'type':'document','context':'%s','source':{'type':'text','data':'Short.'}}]}
            anthropic | {'role':'user','content':[{'type':'not_yet_invented','data':{'signature':['%s']}}]}
            responses | {'type':'computer_call','call_id':'c','actions':[{'type':'type','text':'%s'}]}
            responses | {'type':'shell_call','call_id':'c','script':'%s'}
            responses | {'type':'mcp_call','arguments':'{}','error':'%s'}
            responses | {'type':'code_interpreter_call','outputs':[{'type':'logs','logs':'%s'}]}
            responses | {'type':'image_generation_call','result':null,'revised_prompt':'%s'}
            responses | {'type':'reasoning','summary':[{'type':'summary_text','text':'%1$s'}],'content':[{'type':'reasoning_text','text':'%1$s'}]}
            chat      | {'role':'assistant','tool_calls':[{'id':'c','type':'mcp','mcp':{'name':'run','parameters':{'q':'%s'}}}]}
            chat      | {'role':'assistant','reasoning_content':'%1$s','content':[{'type':'thinking','thinking':'%1$s'}]}
            chat      | {'role':'user','content':[{'type':'file','file':{'file_data':'%s'}}]}
            chat      | {'role':'assistant','reasoning':'%1$s','reasoning_details':[{'type':'reasoning.text','text':'%1$s'}]}
            chat      | {'role':'assistant','reasoning_content':'%1$s','provider_specific_fields':{'reasoning_content':'%1$s'}}
            """)
    void textAnywhereIsCountedOnceReadAndClipped(String name, String shape) {
        Format format = Format.of(name);
        Item item = format.read(json(shape.formatted(PROSE)));
        int media = item.facts().mediaTokens();

        assertThat(item.facts().tokens() - media).isBetween(6_000, 6_100);
        assertThat(format.parts(item.json().tree()).toString()).containsOnlyOnce(PROSE);
        Item clipped =
                Clip.item(format, item, 7, media + 400, any -> any.facts().tokens());
        assertThat(clipped.facts().tokens() - media).isBetween(200, 400);
        assertThat(clipped.json().toString()).containsSubsequence("START", "seq 7", "END");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            chat      | 0    | {'role':'assistant','content':'Hi','extra_content':{'google':{'thought_signature':'%s'}}}
            chat      | 0    | {'role':'assistant','content':'Hi','x_state':['%s']}
            chat      | 0    | {'role':'assistant','reasoning_details':[{'type':'reasoning.encrypted','data':'%s'}]}
            chat      | 90   | {'role':'assistant','audio':{'id':'a','data':'SUQzB%s','transcript':'Hi'}}
            chat      | 90   | {'role':'user','content':[{'type':'audio_url','audio_url':{'url':'data:audio/wav;base64,%s'}}]}
            chat      | 2200 | {'role':'user','content':[{'type':'video_url','video_url':{'url':'data:video/mp4;base64,%s'}}]}
            chat      | 1200 | {'role':'user','content':[{'inline':{'mime_type':'image/heic','payload':'%s'}}]}
            chat      | 50   | {'role':'user','content':[{'type':'audio','content':'%s'}]}
            chat      | 90   | {'role':'user','content':[{'mime_type':'audio/wav','content':'%s'}]}
            responses | 1200 | {'type':'code_interpreter_call','outputs':[{'type':'plot','url':'data:image/avif;base64,%s'}]}
            anthropic | 0    | {'role':'assistant','content':[{'type':'not_yet_invented','state':'%s'}]}
            """)
    void encodedDataUnderAnyNameIsNeitherCountedAsTextNorReadNorCut(String name, int media, String shape) {
        Format format = Format.of(name);
        Item item = format.read(json(shape.formatted(BLOB)));

        assertThat(item.facts().textTokens()).isLessThan(20);
        assertThat(item.facts().mediaTokens()).isEqualTo(media);
        assertThat(format.parts(item.json().tree()).toString()).doesNotContain(BLOB.substring(0, 20));
        String least =
                Clip.item(format, item, 7, 1, any -> any.json().length()).json().toString();
        assertThat(least.contains(BLOB)).isEqualTo(least.contains(BLOB.substring(0, 20)));
    }

    @Test
    void base64ThatAToolPrintedIsText() {
        Item item = new Items(Format.responses())
                .of("{'type':'shell_call_output','call_id':'c','output':[{'stdout':'%s'}]}".formatted(BLOB));

        assertThat(item.facts().textTokens()).isGreaterThan(40_000);
        assertThat(clipped(Format.responses(), item).facts().tokens()).isLessThanOrEqualTo(400);
    }

    @Test
    void aLongListOfShortTextsLosesItsEnd() {
        String hits = "{'title':'One more short hit'},".repeat(2_000);
        Item item = new Items(Format.responses()).of("{'type':'new_search_call','hits':[%s{}]}".formatted(hits));

        Item clipped = clipped(Format.responses(), item);

        assertThat(clipped.facts().tokens()).isBetween(300, 400);
        assertThat(clipped.json().toString()).containsOnlyOnce("seq 7");
    }

    @Test
    void aPdfCostsByItsPagesAlsoWhereTheyAreCompressed() throws IOException {
        ByteArrayOutputStream pdf = new ByteArrayOutputStream();
        pdf.write("%PDF-1.5\n<</Type /Pages>> <</Type /Page>> <</Type/ObjStm>>\nstream\r\n".getBytes(ISO_8859_1));
        try (OutputStream objects = new DeflaterOutputStream(pdf)) {
            objects.write("<</Type/Page/Parent 2 0 R>>".repeat(59).getBytes(ISO_8859_1));
        }
        String data = "data:application/pdf;base64," + Base64.getEncoder().encodeToString(pdf.toByteArray());

        assertThat(MediaCost.of(json("{'type':'input_file','file_data':'%s'}".formatted(data))))
                .contains(new Part.Media("file", 120_000));
        assertThat(MediaCost.of(json("{'type':'image_url','image_url':{'url':'%s'}}".formatted(data))))
                .contains(new Part.Media("file", 120_000));
    }

    @Test
    void aSpeakerIsNamedAndAToolIsNot() {
        assertThat(Format.chat().parts(json("{'role':'user','name':'buyer','content':'Ten.'}")))
                .containsExactly(new Part.Text("buyer:"), new Part.Text("Ten."));
        assertThat(Format.chat().parts(json("{'role':'tool','name':'run','tool_call_id':'c','content':'ok'}")))
                .containsExactly(new Part.ToolResult("c", "ok", false));
    }

    @Test
    void aStrayResultKeepsItsWordingInTheFirstEdition() {
        Item stray = new Items(Format.chat())
                .of(
                        "{'role':'tool','tool_call_id':'c','content':[{'type':'page','title':'Tides','data':'Low at six'}]}");
        View first = new View(Format.chat());
        View second = new View(Format.chat(), 2, false);

        List.of(first, second).forEach(view -> view.add(1L, stray, false));

        assertThat(first.items().get(0).tree().path("content").asText()).isEqualTo(Marks.STRAY_RESULT + "\nTides");
        assertThat(second.items().get(0).tree().path("content").asText()).endsWith("\nTides\nLow at six");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            NO_REQUEST | true  | true  | The tool's screenshot:
            NO_REQUEST | true  | true  |
            NO_REQUEST | true  | false | <system-reminder>Mind the list.</system-reminder> <env_context a=1>x</env_context>
            NO_REQUEST | false | false | <tool_response>42</tool_response>
            UNCERTAIN  | true  | true  | No, make it look like this screenshot
            REQUEST    | false | true  | Screenshot:
            REQUEST    | true  | false | Stop.
            REQUEST    | true  | false | <system-reminder>Mind the list.</system-reminder> Now the docs.
            REQUEST    | true  | false | <system-reminder>The user sent a new message: stop</system-reminder>
            REQUEST    | true  | false | <user_query>Now the docs.</user_query>
            """)
    void onlyWhatTheUserSaysIsARequest(UserMessage expected, boolean afterResult, boolean image, String text) {
        Part words = new Part.Text(Optional.ofNullable(text).orElse(""));

        assertThat(UserMessage.of(image ? List.of(words, new Part.Media("image", 85)) : List.of(words), afterResult))
                .isEqualTo(expected);
    }
}

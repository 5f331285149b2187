package io.compactor.logs;

import static io.compactor.logs.Logs.file;
import static io.compactor.logs.Logs.outline;
import static io.compactor.logs.Logs.reported;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LogFileTest {
    private static final String GO = "{'role':'user','content':'go'}";
    private static final String CLEAN = """
            {"role":"user","content":"안녕 🙂"}
            {"role":"assistant","content":"ok","reasoning_details":[0.5]}
            """;

    @Test
    void encodingAndLayoutLeaveNoTrace() {
        String otherLayout = """
                [
                  { "content": "\\uc548\\ub155 \\ud83d\\ude42", "role": "user" },
                  { "reasoning_details": [5.0e-1],
                    "content": "ok", "role": "assistant" }
                ]""";
        List<byte[]> variants = List.of(
                ("\uFEFF" + CLEAN).getBytes(UTF_8),
                CLEAN.replace("\n", "\r\n\r\n").getBytes(UTF_8),
                CLEAN.replace("\n", "").getBytes(UTF_8),
                (CLEAN + "\0\0\0").getBytes(UTF_8),
                CLEAN.getBytes(UTF_16),
                CLEAN.getBytes(UTF_16LE),
                ("\uFEFF" + CLEAN + "\0\0").getBytes(UTF_16LE),
                Zstd.compress(CLEAN.getBytes(UTF_8)),
                otherLayout.getBytes(UTF_8));

        assertThat(variants).map(LogFileTest::events).containsOnly(events(CLEAN.getBytes(UTF_8)));
    }

    @ParameterizedTest
    @CsvSource({"UTF-8,false", "UTF-8,true", "UTF-16LE,false", "UTF-16LE,true", "UTF-16BE,true"})
    void lastLineThatIsCutAnywhereIsLeftOutWithAWarning(Charset charset, boolean marked) {
        String first = (marked ? "\uFEFF" : "") + GO.replace('\'', '"') + "\n";
        byte[] whole = (first + "{\"role\":\"user\",\"content\":\"é\\u00e9}\",\"a\":[{\"b\":true}],\"c\":-1.5}")
                .getBytes(charset);

        for (int length = (first + "{").getBytes(charset).length; length < whole.length; length++) {
            LogFile file = LogFile.parse(Arrays.copyOf(whole, length));

            assertThat(outline(file.recordings().get(0))).containsExactly("go");
            assertThat(file.warnings()).containsExactly("line 2: the last line is cut off, and is left out");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            ~~                           | line 1: it holds no messages
            []                           | line 1: it holds no messages
            Dear reader                  | line 1: this is not JSON
            GO;;{'role':user};GO         | line 3: the JSON is broken near column
            GO;{'role':'us;GO            | line 2: the line ends in the middle of a JSON string
            [GO,;GO                      | line 2: the JSON that starts on line 1 ends too early
            GO;42                        | line 2: a log holds JSON objects or lists
            [GO,;7]                      | line 2: entry 2 is not a JSON object
            {'name':'tally'}             | line 1: no messages found
            {'messages':[GO,;{'role':'tool'}]} | line 2: not a valid chat item: a tool message needs
            [GO,;{'content':'who?'}]     | line 2: a message needs a `role`
            {'items':[],'session_id':''} | line 1: a session id has 1 to 256 characters
            """)
    void unreadableFileGetsItsLineAndTheCause(String text, String message) {
        assertThatThrownBy(() -> file(text.replace("GO", GO).replace(';', '\n')))
                .isInstanceOf(LogException.class)
                .hasMessageStartingWith(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "# A chat in Markdown",
                "{'name':'tally'}",
                "{'messages':[{'type':'human','id':'1','content':'go'}]}",
                "{'items':[{'type':'note','text':'go'}]}",
                "{'system_prompt':'Be brief.','messages':[GO]}",
                "{'system':[{'text':'Be brief.'}],'messages':[GO]}",
                "[{'role':'user','content':[{'text':'go'}]}]",
                "[{'role':'user','parts':[{'text':'go'}]}]",
                "[GO,{'role':'model','content':'hi'}]",
                "[GO,{'role':'assistant','type':'action','content':'ls'}]",
                "[GO,{'role':'assistant','content':'','action':{'name':'ls'}}]",
                "[GO,{'role':'assistant','content':'ls','tool':'ls'},{'role':'tool','tool_call_id':'a','content':'x'}]",
                "[GO,{'type':'step','text':'hi'}]",
                "[GO,{'role':'assistant','content':[{'type':'tool-call','toolCallId':'a','input':{}}]}]",
                "[GO,{'role':'assistant','content':'','toolCalls':[{'id':'a'}]}]",
                "[GO,{'role':'assistant','content':'','kwargs':{'calls':[{'id':'a'}]}}]",
                "[GO,{'role':'assistant','content':'','tool_calls':[{'id':'a','name':'t','args':{}}]}]",
                "[GO,{'role':'assistant','ts':1,'content':[{'type':'tool_use','id':'a','name':'t','input':{}}]},"
                        + "GO,{'role':'assistant','content':'done'}]",
                "[{'type':'user','message':GO},{'type':'tool_call','call_id':'a'}]",
                "[{'type':'message','message':GO},{'type':'message','message':{'role':'tool','content':'x'}}]",
                "[{'type':'prompt','text':'go'},{'type':'rewind'}]"
            })
    void whatOnlyResemblesAKindIsRefusedWithTheKindsThatAreRead(String text) {
        assertThatThrownBy(() -> file(text.replace("GO", GO)))
                .isInstanceOf(LogException.class)
                .hasMessageContaining("The kinds that are read: Claude Code, Codex");
    }

    @Test
    void whatIsNoJsonTextIsNamedAsSuch(@TempDir Path directory) {
        assertThatThrownBy(() -> LogFile.parse("[\n{\"content\":\"café au lait\"}]".getBytes(ISO_8859_1)))
                .hasMessageStartingWith("line 2: the text is not UTF-8");
        assertThatThrownBy(() -> LogFile.parse(new byte[] {0x1F, (byte) 0x8B, 8}))
                .hasMessageContaining("gzip");
        assertThatThrownBy(() -> LogFile.parse(Arrays.copyOf(Zstd.compress(CLEAN.getBytes(UTF_8)), 20)))
                .hasMessageContaining("zstd compression is damaged");
        assertThatThrownBy(() -> file("[".repeat(100_000))).hasMessageContaining("nested deeper");
        assertThatThrownBy(() -> LogFile.read(directory)).hasMessageContaining("directory");
        assertThatThrownBy(() -> LogFile.read(directory.resolve("absent"))).hasMessage("there is no such file");
    }

    @Test
    void eventsAreSortedIntoSessionsAndLoseWhatBelongsToTheRecordedRun() {
        String answer = "'items':[{'role':'assistant','content':'hi'}],'usage':{'prompt_tokens':9}}";
        LogFile file = file(
                "{'session_id':'a','items':[" + GO + "]}",
                "{'session_id':'b','items':[" + GO + "]}",
                "{'session_id':'a','generation':0,'if_version':77," + answer,
                "{'generation':2," + answer);

        assertThat(file.recordings()).map(Recording::sessionId).containsExactly("a", "b");
        Recording first = file.recordings().get(0);
        assertThat(reported(first)).containsExactly(0L, 9L, 0L);
        assertThat(first.steps().get(1).event().fieldNames()).toIterable().containsOnly("items", "usage");
    }

    @Test
    void timeIsReadInItsUsualNotationsAndNeverFalls() {
        List<String> times = List.of(
                "soon",
                "1970-01-01T00:00:01Z",
                "1970-01-01 00:00:02",
                "1970-01-01T01:00:03+0100",
                "1970-01-01T00:00:00Z");
        String[] events = times.stream()
                .map(time -> "{'items':[],'timestamp':'" + time + "'}")
                .toArray(String[]::new);

        assertThat(Logs.read(events).steps()).map(Step::timeMillis).containsExactly(0L, 1_000L, 2_000L, 3_000L, 3_000L);
    }

    private static String events(byte[] saved) {
        return LogFile.parse(saved).recordings().get(0).steps().stream()
                .map(Step::event)
                .toList()
                .toString();
    }
}

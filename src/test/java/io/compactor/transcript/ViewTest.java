package io.compactor.transcript;

import static io.compactor.transcript.Items.json;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ViewTest {
    private static final String FORMATS = "io.compactor.transcript.Format#all";

    private final Items chat = new Items(Format.chat());
    private final Items claude = new Items(Format.anthropic());

    private static View view(Items items, boolean dropThinking, Item... log) {
        View view = new View(items.format());
        for (int i = 0; i < log.length; i++) {
            view.add(i + 1L, log[i], dropThinking);
        }
        return view;
    }

    @Test
    void anItemThatNeedsNoRepairKeepsItsBytes() {
        RawJson sent = RawJson.of("{ \"role\" : \"user\", \"content\":\"\\u0048i\", \"x_vendor\": 1.50 }");

        assertThat(view(chat, true, Format.chat().read(sent)).items()).containsExactly(sent);
    }

    @ParameterizedTest
    @MethodSource(FORMATS)
    void aPassedCallGetsAPlaceholderAndItsLateResultShowsAsUserText(Format format) {
        Items items = new Items(format);
        Item user = items.message("user", "Go");

        View view = view(items, false, user, items.calls("c").get(0), user, items.result("c", "at last"));

        assertThat(view.seqs()).containsExactly(1L, 2L, null, 3L, 4L);
        assertThat(view.items().get(2).toString()).contains(Marks.NO_RESULT);
        assertThat(format.read(view.items().get(4)).facts().role()).isEqualTo(Role.USER);
        assertThat(view.items().get(4).toString()).contains(Marks.STRAY_RESULT, "at last");
    }

    @Test
    void aCallThatIsStillOpenStaysAsItIs() {
        View view =
                view(chat, false, chat.message("user", "Go"), chat.calls("c").get(0));

        assertThat(view.seqs()).containsExactly(1L, 2L);
    }

    @Test
    void aUserMessageIsAddedBeforeAnOpeningResponse() {
        View view = view(chat, false, chat.message("system", "Be brief."), chat.message("assistant", "Hello"));

        assertThat(view.seqs()).containsExactly(1L, null, 2L);
        assertThat(view.items().get(1).tree().path("role").asText()).isEqualTo("user");
    }

    @Test
    void anInstructionWaitsUntilTheOpenCallsAreAnswered() {
        View view = view(
                chat,
                false,
                chat.message("user", "Go"),
                chat.calls("c").get(0),
                chat.message("system", "Hurry."),
                chat.result("c", "ok"));

        assertThat(view.seqs()).containsExactly(1L, 2L, 4L, 3L);
    }

    @Test
    void staleThinkingIsLeftOutWithAMessageThatItLeavesEmpty() {
        String thinking = "{'type':'thinking','thinking':'Hm','signature':'s'}";
        Item[] log = {
            claude.message("user", "Go"),
            claude.of("{'role':'assistant','content':[" + thinking + "]}"),
            claude.of("{'role':'assistant','content':[" + thinking + ",{'type':'text','text':'Done'}]}")
        };

        assertThat(view(claude, true, log).seqs()).containsExactly(1L, 3L);
        assertThat(view(claude, true, log).items().toString()).doesNotContain("signature");
        assertThat(view(claude, false, log).items()).containsExactly(log[0].json(), log[1].json(), log[2].json());
    }

    @Test
    void claudeGetsResultsFirstAndNoBlankTextOrCacheMark() {
        Item untidy = claude.of("""
                {'role':'user','content':[{'type':'text','text':'Next','cache_control':{'type':'ephemeral'}},
                 {'type':'text','text':' '},{'type':'tool_result','tool_use_id':'c','content':'ok'}]}""");

        View view = view(
                claude, false, claude.message("user", "Go"), claude.calls("c").get(0), untidy);

        assertThat(view.items().get(2).tree()).isEqualTo(json("""
                {'role':'user','content':[{'type':'tool_result','tool_use_id':'c','content':'ok'},
                 {'type':'text','text':'Next'}]}"""));
    }

    @Test
    void claudeGetsNoBlankTextInsideAResult() {
        String result = "{'role':'user','content':[{'type':'tool_result','tool_use_id':'c','content':[%s]}]}";
        Item blank = claude.of(result.formatted("{'type':'text','text':''}"));

        View view = view(
                claude, false, claude.message("user", "Go"), claude.calls("c").get(0), blank);

        assertThat(view.items().get(2).tree()).isEqualTo(json(result.formatted("")));
    }

    @ParameterizedTest
    @MethodSource(FORMATS)
    void anyLogGivesAValidViewThatOnlyGrowsAndLosesNothing(Format format) {
        Items items = new Items(format);
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            View view = new View(format);
            List<Long> added = new ArrayList<>();
            for (int step = 0; step <= 25; step++) {
                for (Item item : step < 25 ? randomItems(items, random) : List.of(items.message("user", "End"))) {
                    List<RawJson> before = List.copyOf(view.items());
                    added.add(added.size() + 1L);
                    view.add((long) added.size(), item, false);
                    assertThat(view.items().subList(0, before.size()))
                            .as("seed %d", seed)
                            .isEqualTo(before);
                }
            }
            assertThat(view.seqs()).as("seed %d", seed).containsAll(added);
            assertValid(format, view.items(), "seed " + seed);
        }
    }

    private static List<Item> randomItems(Items items, Random random) {
        List<String> ids = List.of("a", "b", "a_2", "call|1");
        String id = ids.get(random.nextInt(ids.size()));
        return switch (random.nextInt(9)) {
            case 0 -> List.of(items.message("system", "Rule"));
            case 1 -> List.of(items.message("user", "Go"));
            case 2 -> List.of(items.message("assistant", "Done"));
            case 3 -> items.calls(id);
            case 4 -> items.calls(id, ids.get(random.nextInt(ids.size())));
            default -> List.of(items.result(id, "ok"));
        };
    }

    /** The providers' rules, written apart from {@link Pairing}. */
    private static void assertValid(Format format, List<RawJson> view, String why) {
        boolean flat = format.equals(Format.responses());
        List<Facts> facts = view.stream().map(item -> format.read(item).facts()).toList();
        List<String> open = new ArrayList<>();
        Set<String> used = new HashSet<>();
        Role before = Role.OTHER;
        for (Facts item : facts) {
            item.results().forEach(id -> assertThat(open.remove(id)).as(why).isTrue());
            boolean mayIntervene =
                    flat && (item.role().instructs() || (item.role() == Role.MODEL && before == Role.MODEL));
            assertThat(open.isEmpty() || item.role() == Role.RESULT || mayIntervene)
                    .as(why)
                    .isTrue();
            item.calls().forEach(call -> open.add(call.id()));
            if (format.equals(Format.anthropic())) {
                item.calls()
                        .forEach(call -> assertThat(call.id().matches("[\\w-]+") && used.add(call.id()))
                                .as(why)
                                .isTrue());
                assertThat(item.role().instructs() && (before == Role.OTHER || before == Role.MODEL))
                        .as(why)
                        .isFalse();
                assertThat(before.instructs() && item.role() == Role.USER)
                        .as(why)
                        .isFalse();
            }
            before = item.role();
        }
        assertThat(open).as(why).isEmpty();
        assertThat(facts.stream()
                        .map(Facts::role)
                        .filter(role -> !role.instructs())
                        .findFirst())
                .as(why)
                .contains(Role.USER);
    }
}

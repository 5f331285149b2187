package io.compactor.summary.state;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Tells from its wording whether a sentence lays down a rule, or lifts one. A wrong guess costs a line of the user's own
 * words and a miss loses a rule, so doubtful wordings count too, at a lower priority.
 */
final class RuleWording {
    /** It says that it lasts. */
    static final int LASTING = 3;
    /** It forbids or demands, perhaps only for the task at hand. */
    static final int FIRM = 2;
    /** It reads like a preference or a convention. */
    static final int LIKELY = 1;

    static final int FIRST_UNSPACED_SCRIPT = 0x0E00;

    /** Where an order can begin: at the start of a clause, after any words of courtesy. */
    private static final String ORDER =
            "(?:^|[,;:(—–] ?|(?<= )- |\\b(?:and|but|so|please|pls|just|also|then|btw|oh|ok|okay) "
                    + "|\\byou(?: (?:should|must|can|may|will|are to|need to|have to)|'ll)? |\\b(?:you|sure|remember|try) to |\\blet's )[*_\"]{0,3}";

    /** After "never" or "always", these words make a report and not an order. */
    private static final String NO_REPORT =
            "(?! (?:mind|been|seen|heard|got|had|was|were|is|did|knew|thought|saw|said|told|ran|\\w+[^e\\W]ed|\\w+[^su\\W]s)\\b)";

    private static final String NOT_FIGURATIVE =
            "(?! (?:worry|know|think|understand|see|get (?:it|why|me)|care|mind|remember|recall|believe|have|seem)\\b)";

    private record Wording(int priority, Pattern pattern) {
        static Stream<Wording> all(int priority, String... patterns) {
            return Arrays.stream(patterns)
                    .map(pattern -> new Wording(priority, Pattern.compile(pattern, Pattern.UNICODE_CHARACTER_CLASS)));
        }

        /** Whether a match could begin so, in the middle of a sentence. */
        boolean mayOpenWith(String letters) {
            Matcher tried = matcher(" " + letters).region(1, letters.length() + 1);
            return tried.lookingAt() || tried.hitEnd();
        }

        Matcher matcher(String text) {
            return pattern.matcher(text).useTransparentBounds(true).useAnchoringBounds(false);
        }
    }

    /** The highest priority first. */
    private static final List<Wording> WORDINGS = Stream.of(
                    Wording.all(
                            LASTING,
                            ORDER + "(?:never|always)\\b" + NO_REPORT + "[ ,*_]",
                            "\\b(?:from (?:now|here|this point|today) on|(?:going|moving) forward|from this point|henceforth|hereafter"
                                    + "|in (?:the )?future|for future|next time|until (?:i (?:say|tell)|further notice|told)"
                                    + "|unless i (?:say|tell|ask|explicitly|approve)|for the (?:rest|remainder) of (?:this|the|our)"
                                    + "|under no circumstances?|on no account|at no (?:point|time)|at all times|whatever (?:you do|happens)"
                                    + "|no matter what|as a (?:general )?rule|(?:ground|house|standing|hard|new|one|our|my|team) (?:rule|policy)"
                                    + "|(?:whenever|every time|each time|any ?time) you|off[- ]limits"
                                    + "|without (?:first )?(?:asking|checking with|telling|consulting|my \\w+)"
                                    + "|(?:ask|check with|tell|warn|consult) me (?:first|before)|(?:don't|do not) ever"
                                    + "|(?:must|should|shall) (?:never|always))\\b",
                            "^[*_]{0,3}(?:rule|policy|constraint|convention)s?\\b[^:]{0,20}:",
                            // A lifted rule must last as long as the rule.
                            "\\byou (?:can|may) now\\b|\\byou (?:can|may) .{1,80}\\b(?:now|again|after all)\\b|\\byou no longer\\b",
                            "\\b(?:is|are|it's) (?:now (?:fine|ok|okay|allowed)|(?:fine|ok|okay|allowed) .{0,60}\\b(?:now|after all))\\b",
                            "\\b(?:forget|ignore|disregard|scratch|drop|lift\\w*) (?:what i said|(?:that|the|my) (?:[\\w-]+ ){0,3}(?:rule|restriction|ban))",
                            "\\bno longer (?:applies|apply|need)|\\b(?:not|no one|nobody|nothing)\\b.{0,80}\\bever\\b",
                            // Spanish, Portuguese, French, Italian, German, Dutch, Russian, Chinese, Japanese and
                            // Korean.
                            "\\b(?:a partir de (?:ahora|agora|maintenant)|de ahora en adelante|de agora em diante|désormais|dorénavant"
                                    + "|d'ora in (?:poi|avanti)|ab (?:jetzt|sofort)|von (?:nun|jetzt) an|künftig|in zukunft|vanaf nu|voortaan"
                                    + "|отныне|впредь)\\b",
                            "从现在(?:开始|起)|從現在|今后|今後|以后(?:都|请|不要)|永远不要|これからは|앞으로|이제부터|지금부터"),
                    Wording.all(
                            FIRM,
                            ORDER + "(?:don't|dont|do not)\\b" + NOT_FIGURATIVE,
                            ORDER
                                    + "(?:avoid|refrain|stop \\w+ing|quit \\w+ing|no more|stick (?:to|with)|stay (?:out|away|off|within|in)"
                                    + "|steer clear|hands off|(?:make|be) sure|ensure|remember|(?:keep|bear) in mind|only \\w+|be careful"
                                    + "|leave .{1,60}(?:alone|untouched|as (?:it )?is|as they are|unchanged)|under no)\\b",
                            "\\b(?:must|mustn't|shall not|may not|forbidden|prohibited|banned|mandatory|not (?:allowed|permitted|to be)"
                                    + "|(?:is|are|isn't|aren't) (?:allowed|permitted)|you (?:should not|shouldn't|cannot|can't|are not to|'re not to)"
                                    + "|i (?:don't|do not|never) want|i(?:'d| would)? (?:always |much |really |strongly )?(?:prefer|rather)"
                                    + "|(?:we|i) (?:always|never|only)" + NO_REPORT
                                    + "|(?:before|after) (?:every|each|any)"
                                    + "|(?:has|have|needs?) to (?:stay|remain)|(?:call|address) me|read-only|by default,)\\b",
                            ORDER
                                    + "(?:try (?:not )?to \\w+|not? under|wait (?:for|until) (?:my|me|i)|hold off|take care|let's not)\\b",
                            "\\b(?:(?:important|essential|crucial|vital|critical|required) (?:that|to|for)|(?:is|are) to be|i insist|i expect"
                                    + "|my (?:approval|permission|sign-off|go-ahead|ok|consent|say-so)|non-negotiable|out of bounds|i(?:'m| am) allergic)\\b",
                            "\\b(?:nothing|nobody|no one|no \\w+) .{1,80}\\b(?:until|unless|without|before)\\b",
                            "^[*_]{0,3}(?:important|reminder|nb|n\\.b\\.)\\b[*_]{0,3}[:,!]",
                            "\\b(?:nunca|jamás|siempre|sempre|jamais|toujours|niemals|nie|immer|keinesfalls|auf keinen fall|nooit|altijd"
                                    + "|никогда|всегда|нельзя|ne \\w+ pas|non \\w+ mai|bitte (?:nicht|keine?))\\b",
                            "不要|不得|禁止|务必|必须|始终|一律|切勿|请勿|絶対|必ず|常に|ないで(?:ください|下さい)|절대|항상|반드시|지 ?마(?:세요|십시오|라)?(?:[ .!]|$)|금지"),
                    Wording.all(
                            LIKELY,
                            ORDER
                                    + "(?:use|prefer|keep|limit|treat|default to|follow|(?:answer|reply|respond|write|speak|talk)\\b.{0,40} in"
                                    + "|be (?:brief|concise|terse|polite|formal)|ask (?:me )?(?:before|first))\\b",
                            "^(?:please,? )?no (?!problem|worries|idea|luck|thanks|wait|i\\b|it\\b|that\\b|the\\b)\\w",
                            "\\b(?:all|every|each|any)\\b.{1,60}\\b(?:should|needs?|ha(?:s|ve) to)\\b",
                            // An order that ranges over many cases, or a statement that does.
                            ORDER
                                    + "(?:write|put|add|run|name|sign|send|give|show|include|mark|tag|prefix|format|round|quote|cite|log|store|save"
                                    + "|wrap|indent|spell|skip|omit|leave|tell|address|refer|start|end|pin|squash|translate)\\b(?=.{0,60}\\b(?:all \\w+s|everything"
                                    + "|every|anything|any \\w+|throughout|everywhere|only|your (?:answers|replies|responses|messages|commits))\\b)",
                            "^(?:all|every|each|any|anything|everything)\\b.{1,60}\\b(?:gets?|go(?:es)?|belongs?|requires?|stays?|uses?|starts?|ends?)\\b",
                            "\\b(?:we \\w+ only|(?:our|the|my) (?:convention|policy|rule|standard|preference|style) is|i (?:hate|dislike|don't like)"
                                    + "|i'd like you to|should(?: all)? (?:be|have|use|go)|(?:has|have) to be)\\b",
                            "^(?:when|before|after|if) (?:you|\\w+ing)\\b.{3,100},",
                            "\\b(?:we (?:use|don't|do not)|(?:should|can) only|should (?:not|stay|remain)|shouldn't|i (?:want|need|expect|like) (?:you to|all|every)"
                                    + "|(?:at most|no more than|no longer than) \\w+|instead of|rather than|whenever)\\b",
                            "\\b(?:never|always)\\b" + NO_REPORT + "(?<!\\b(?:i|it|i've|has|have|had|was) \\w{5,6})"))
            .flatMap(wordings -> wordings)
            .toList();

    /** The few wordings that three small letters can open. Trying all at every word would take ten times as long. */
    private static final Map<String, List<Wording>> BY_OPENING = new ConcurrentHashMap<>();

    private static final Pattern POLITE_QUESTION =
            Pattern.compile("\\b(?:(?:can|could|would|will) (?:you|we)|please)\\b");
    private static final Pattern POLITE_OPENING =
            Pattern.compile("\\b(?:can|could|would|will) you (?:please )?(not )?");
    private static final Pattern CODE = Pattern.compile(
            "^(?://|/\\*|[{}\\[|+@]|\\d+[→:|\\t]|\\w*(?:error|warning)\\b[^ ]*:)|[;{}]$|^\"[\\w-]+\": |\\\\n");

    /** @param at where in the sentence the telling words begin */
    record Match(int priority, int at) {}

    private RuleWording() {}

    static Optional<Match> of(String sentence) {
        String text = plain(sentence);
        if (CODE.matcher(text).find()) {
            return Optional.empty();
        }
        if (text.endsWith("?") || text.endsWith("？")) {
            if (!POLITE_QUESTION.matcher(text).find()) {
                return Optional.empty();
            }
            text = POLITE_OPENING.matcher(text).replaceFirst(asked -> asked.group(1) == null ? ", " : ", do not ");
        }
        Match best = null;
        for (int at = 0; at < text.length(); at++) {
            for (Wording wording : candidatesAt(text, at)) {
                if ((best == null || wording.priority > best.priority)
                        && wording.matcher(text).region(at, text.length()).lookingAt()) {
                    best = new Match(wording.priority, Math.min(at, sentence.length() - 1));
                }
            }
        }
        return Optional.ofNullable(best);
    }

    private static List<Wording> candidatesAt(String text, int at) {
        if (!mayStartAt(text, at)) {
            return List.of();
        }
        String opening = text.substring(at, Math.min(text.length(), at + 3));
        if (at == 0 || !opening.chars().allMatch(c -> c == ' ' || (c >= 'a' && c <= 'z'))) {
            return WORDINGS;
        }
        return BY_OPENING.computeIfAbsent(
                opening,
                letters -> WORDINGS.stream()
                        .filter(wording -> wording.mayOpenWith(letters))
                        .toList());
    }

    /** No wording starts at a space or inside a word, and trying it there would take most of the time. */
    private static boolean mayStartAt(String text, int at) {
        return text.charAt(at) != ' ' && (at == 0 || !isInWord(text.charAt(at - 1)) || !isInWord(text.charAt(at)));
    }

    private static boolean isInWord(char c) {
        return c < FIRST_UNSPACED_SCRIPT && Character.isLetterOrDigit(c);
    }

    /** In small letters and with straight quotation marks, at the same length. */
    static String plain(String text) {
        char[] chars = text.toCharArray();
        for (int i = 0; i < chars.length; i++) {
            chars[i] = switch (chars[i]) {
                case '’', '‘' -> '\'';
                case '“', '”' -> '"';
                default -> Character.toLowerCase(chars[i]);
            };
        }
        return new String(chars);
    }
}

package io.compactor.summary.search;

import io.compactor.summary.text.SearchForm;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.CharArraySet;
import org.apache.lucene.analysis.LowerCaseFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.Tokenizer;
import org.apache.lucene.analysis.WordlistLoader;
import org.apache.lucene.analysis.ar.ArabicNormalizationFilter;
import org.apache.lucene.analysis.ar.ArabicStemFilter;
import org.apache.lucene.analysis.core.WhitespaceTokenizer;
import org.apache.lucene.analysis.el.GreekLowerCaseFilter;
import org.apache.lucene.analysis.el.GreekStemFilter;
import org.apache.lucene.analysis.hi.HindiNormalizationFilter;
import org.apache.lucene.analysis.hi.HindiStemFilter;
import org.apache.lucene.analysis.miscellaneous.ASCIIFoldingFilter;
import org.apache.lucene.analysis.miscellaneous.WordDelimiterGraphFilter;
import org.apache.lucene.analysis.snowball.SnowballFilter;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.tartarus.snowball.ext.EnglishStemmer;
import org.tartarus.snowball.ext.RussianStemmer;

/** What a word is, and what Lucene's analysis makes of one. */
final class Words {
    /** A longer run of letters is read as several words, which bounds the work on each. */
    static final int LONGEST = 128;

    private static final CharArraySet COMMON = commonWords();
    private static final BitSet LETTERS = letters();
    private static final BitSet UNSPACED = unspacedLetters();

    /** Each stemmer leaves the scripts of the others alone, so no language has to be guessed. */
    private static final Analyzer ANALYZER = new Analyzer() {
        @Override
        protected TokenStreamComponents createComponents(String field) {
            Tokenizer words = new WhitespaceTokenizer();
            int split = WordDelimiterGraphFilter.GENERATE_WORD_PARTS
                    | WordDelimiterGraphFilter.SPLIT_ON_CASE_CHANGE
                    | WordDelimiterGraphFilter.PRESERVE_ORIGINAL;
            TokenStream stream = new WordDelimiterGraphFilter(words, split, null);
            stream = new ASCIIFoldingFilter(new LowerCaseFilter(stream));
            stream = new SnowballFilter(new SnowballFilter(stream, new EnglishStemmer()), new RussianStemmer());
            stream = new GreekStemFilter(new GreekLowerCaseFilter(stream));
            stream = new ArabicStemFilter(new ArabicNormalizationFilter(stream));
            return new TokenStreamComponents(words, new HindiStemFilter(new HindiNormalizationFilter(stream)));
        }
    };

    private Words() {}

    static boolean isLetter(char c) {
        return LETTERS.get(c);
    }

    private static BitSet letters() {
        BitSet letters = new BitSet();
        for (int c = 0; c <= Character.MAX_VALUE; c++) {
            int type = Character.getType(c);
            boolean mark = type == Character.NON_SPACING_MARK || type == Character.COMBINING_SPACING_MARK;
            letters.set(c, mark || Character.isLetterOrDigit(c));
        }
        return letters;
    }

    /** Whether a letter is of a script that does not part its words by spaces. Korean joins particles to its words. */
    static boolean isUnspaced(char c) {
        return UNSPACED.get(c);
    }

    /** Whether a word says too little to be searched for beside others, as "the" and "when" do. */
    static boolean isCommon(String word) {
        return COMMON.contains(word.toLowerCase(Locale.ROOT));
    }

    static String normal(String word) {
        return Normalizer.normalize(word, Normalizer.Form.NFKC);
    }

    /** In one letter case, and without the accents of Latin letters. */
    static String folded(String word) {
        char[] lower = SearchForm.of(word).toCharArray();
        char[] plain = new char[4 * lower.length];
        return new String(plain, 0, ASCIIFoldingFilter.foldToASCII(lower, 0, plain, 0, lower.length));
    }

    /** The stem of a word, and then those of its parts if it is in camel case. */
    static List<String> stems(String word) {
        List<String> stems = new ArrayList<>(1);
        try (TokenStream stream = ANALYZER.tokenStream("", word)) {
            CharTermAttribute term = stream.addAttribute(CharTermAttribute.class);
            stream.reset();
            while (stream.incrementToken()) {
                stems.add(term.toString());
            }
            stream.end();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return stems;
    }

    private static CharArraySet commonWords() {
        try (InputStream list = SnowballFilter.class.getResourceAsStream("english_stop.txt")) {
            CharArraySet words = CharArraySet.copy(WordlistLoader.getSnowballWordSet(list));
            // What is left of a contraction once its apostrophe has parted it.
            words.addAll(List.of("s", "t", "d", "ll", "m", "re", "ve", "don", "didn", "doesn", "isn", "wasn"));
            return words;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static BitSet unspacedLetters() {
        BitSet letters = new BitSet();
        letters.set(0x0E00, 0x0F00); // Thai and Lao
        letters.set(0x1000, 0x10A0); // Myanmar
        letters.set(0x1780, 0x1800); // Khmer
        letters.set(0x3005, 0xA000); // Kana and Han
        letters.set(0xAC00, 0xD7A4); // Hangul
        return letters;
    }
}

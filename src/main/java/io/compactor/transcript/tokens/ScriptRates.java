package io.compactor.transcript.tokens;

import java.util.Arrays;

/** What a character beyond ASCII costs, in hundredths of a token, by its block of Unicode. */
final class ScriptRates {
    /** A script that the vocabulary lacks is spelled out in bytes. */
    private static final int RARE = 200;

    private static final int IN_A_RULER = 25;

    /** Where each block starts, and its rate. An accented letter also pays for splitting its word. */
    private static final int[][] BLOCKS = {
        {0x0080, 80}, // Latin-1
        {0x0100, 190}, // Other Latin letters, and accents
        {0x0370, 40}, // Greek
        {0x0400, 31}, // Cyrillic
        {0x0530, 38}, // Armenian, Hebrew, Arabic
        {0x0700, RARE},
        {0x0900, 39}, // Scripts of India
        {0x0E00, 42}, // Thai
        {0x0E80, RARE},
        {0x1000, 56}, // Burmese
        {0x10A0, 36}, // Georgian
        {0x1100, RARE},
        {0x1780, 54}, // Khmer
        {0x1800, RARE},
        {0x1E00, 0}, // Vietnamese vowels, in syllables that are mostly one token
        {0x1F00, RARE},
        {0x2000, 90}, // Punctuation, arrows, box drawing and other signs
        {0x3040, 67}, // Kana
        {0x3100, RARE},
        {0x4E00, 87}, // Han
        {0xA000, RARE},
        {0xAC00, 75}, // Hangul
        {0xD800, 105}, // Half of an emoji
        {0xE000, RARE},
        {0xFE00, 90}, // Full-width forms
    };

    /** Every block starts at a multiple of 16. */
    private static final short[] BY_ROW = rows();

    private ScriptRates() {}

    static int of(char c, boolean repeated) {
        return repeated && c >= 0x2000 && c < 0x2600 ? IN_A_RULER : BY_ROW[c >> 4];
    }

    private static short[] rows() {
        short[] rows = new short[0x1000];
        for (int[] block : BLOCKS) {
            Arrays.fill(rows, block[0] >> 4, rows.length, (short) block[1]);
        }
        return rows;
    }
}

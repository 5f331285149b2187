package io.compactor.records;

/** How the settings of every package refuse a value. */
public final class SettingChecks {
    private SettingChecks() {}

    /** {@code otherwise} starts with the key, and reaches the operator as it is. */
    public static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalArgumentException(otherwise);
        }
    }
}

package io.compactor.records;

/** Who wrote what stands for the hidden items. The order is stored: add new sources at the end. */
public enum Source implements Named {
    MODEL,
    LOCAL,
    PROVIDER,
    NONE
}

package io.compactor.records;

/** What started a generation. The order is stored: add new reasons at the end. */
public enum Reason implements Named {
    THRESHOLD,
    EMERGENCY,
    MANUAL,
    REWIND,
    PIN,
    INSTRUCTIONS,
    PROVIDER,
    IDLE,
    COST
}

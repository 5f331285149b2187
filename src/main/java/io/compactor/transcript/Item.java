package io.compactor.transcript;

/** A provider-native item as the bytes that arrived, with its facts. */
public record Item(RawJson json, Facts facts) {}

package io.compactor.cli.config;

import io.compactor.records.Named;

/** Which parts a process runs. */
public enum Role implements Named {
    ALL,
    /** The topology and the HTTP API. */
    PROCESSOR,
    /** The calls to summarizers, with only health and metrics over HTTP. */
    WORKER
}

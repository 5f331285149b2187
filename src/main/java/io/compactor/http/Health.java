package io.compactor.http;

import java.util.function.BooleanSupplier;

/**
 * What the probes report.
 *
 * @param live false when only a restart can help
 * @param ready true when the instance can take requests
 */
public record Health(BooleanSupplier live, BooleanSupplier ready) {}

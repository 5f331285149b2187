package io.compactor.transcript;

/**
 * A call that expects a result.
 *
 * @param type the format's own name for this kind of call, which decides the shape of its placeholder result
 * @param async whether the result may come turns later
 */
public record Call(String id, String name, String type, boolean async) {}

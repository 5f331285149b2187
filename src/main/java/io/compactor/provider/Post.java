package io.compactor.provider;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/**
 * One request to a model API.
 *
 * @param path below the base URL
 * @param betas the values that it needs in {@code anthropic-beta}
 */
record Post(String path, ObjectNode body, List<String> betas) {
    Post(String path, ObjectNode body) {
        this(path, body, List.of());
    }
}

package io.compactor.proxy.delta;

import io.compactor.Internal;
import java.util.List;

/**
 * What a request leaves out because an earlier one had it.
 *
 * @param itemsFrom how many of the earlier request's items come before this one's
 * @param same the top-level fields that are as they were
 */
@Internal
public record Delta(int itemsFrom, List<String> same) {
    public static final Delta WHOLE = new Delta(0, List.of());
}

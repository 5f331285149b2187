package io.compactor.proxy;

import io.compactor.http.server.ApiError;
import io.compactor.records.Named;

/** The errors that only the proxy answers with. */
enum ProxyError implements Named {
    UPGRADE_NOT_SUPPORTED(426),
    NOT_CONFIGURED(501),
    UPSTREAM_ERROR(502),
    UPSTREAM_TIMEOUT(504);

    private final int status;

    ProxyError(int status) {
        this.status = status;
    }

    ApiError because(String reason) {
        return new ApiError(status, this, reason);
    }
}

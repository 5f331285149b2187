package io.compactor.provider;

import io.compactor.Internal;
import java.io.ByteArrayInputStream;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;

/**
 * A body for the upstream that lets go of its bytes once they are sent. The HTTP client keeps a request's publisher for
 * as long as the answer streams, and closes the publisher's stream at the end of the body.
 */
@Internal
public final class ForwardedBody extends ByteArrayInputStream {
    private final Runnable whenSent;

    private ForwardedBody(byte[] body, Runnable whenSent) {
        super(body);
        this.whenSent = whenSent;
    }

    /** It can be sent once. */
    public static BodyPublisher of(byte[] body, Runnable whenSent) {
        ForwardedBody stream = new ForwardedBody(body, whenSent);
        return BodyPublishers.fromPublisher(BodyPublishers.ofInputStream(() -> stream), body.length);
    }

    @Override
    public synchronized void close() {
        buf = new byte[0];
        pos = 0;
        count = 0;
        whenSent.run();
    }
}

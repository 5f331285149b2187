package io.compactor.gateway;

import java.io.ByteArrayInputStream;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;

/**
 * A body for the upstream that lets go of its bytes once they are sent. The HTTP client keeps a request's publisher for
 * as long as the answer streams, and closes the publisher's stream at the end of the body.
 */
final class Upload extends ByteArrayInputStream {
    private final Runnable whenSent;

    private Upload(byte[] body, Runnable whenSent) {
        super(body);
        this.whenSent = whenSent;
    }

    /** It can be sent once. */
    static BodyPublisher of(byte[] body, Runnable whenSent) {
        Upload upload = new Upload(body, whenSent);
        return BodyPublishers.fromPublisher(BodyPublishers.ofInputStream(() -> upload), body.length);
    }

    @Override
    public synchronized void close() {
        buf = new byte[0];
        pos = 0;
        count = 0;
        whenSent.run();
    }
}

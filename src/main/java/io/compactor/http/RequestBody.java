package io.compactor.http;

import io.compactor.records.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;

/**
 * Reads a body of bounded size, whatever its content type, reserving its memory first.
 *
 * @param limitName what the error calls {@code maxBytes}
 */
record RequestBody(int maxBytes, String limitName) {
    private static final int FIRST_BUFFER = 16 * 1024;
    private static final Duration SLOWEST = Duration.ofSeconds(60);

    /** Throws {@link ApiError} or {@link Refusal}. */
    byte[] read(HttpServletRequest request, Admission.Ticket ticket) {
        String encoding = request.getHeader("Content-Encoding");
        if (encoding != null && !encoding.equalsIgnoreCase("identity")) {
            throw new ApiError(ApiError.Code.UNSUPPORTED_ENCODING, "send the body without `Content-Encoding`");
        }
        long declared = request.getContentLengthLong();
        if (declared > maxBytes) {
            throw tooLarge();
        }
        int capacity = declared >= 0 ? (int) declared : Math.min(FIRST_BUFFER, maxBytes);
        ticket.reserve(capacity);
        ticket.beginUpload();
        try {
            return read(request.getInputStream(), new byte[capacity], ticket);
        } catch (IOException e) {
            throw new ApiError(ApiError.Code.BAD_REQUEST, "the body broke off");
        } finally {
            ticket.endUpload();
        }
    }

    private byte[] read(InputStream in, byte[] first, Admission.Ticket ticket) throws IOException {
        long deadline = System.nanoTime() + SLOWEST.toNanos();
        byte[] body = first;
        int length = 0;
        while (System.nanoTime() - deadline < 0) {
            if (length < body.length) {
                int count = in.read(body, length, body.length - length);
                if (count < 0) {
                    return Arrays.copyOf(body, length);
                }
                length += count;
            } else {
                int next = in.read();
                if (next < 0) {
                    return body;
                }
                body = grown(body, ticket);
                body[length++] = (byte) next;
            }
        }
        throw new ApiError(ApiError.Code.REQUEST_TIMEOUT, "the body took over " + SLOWEST.toSeconds() + " s to arrive");
    }

    private byte[] grown(byte[] body, Admission.Ticket ticket) {
        if (body.length == maxBytes) {
            throw tooLarge();
        }
        int capacity = (int) Math.min(maxBytes, Math.max(FIRST_BUFFER, 2L * body.length));
        ticket.reserve(capacity - body.length);
        return Arrays.copyOf(body, capacity);
    }

    private Refusal tooLarge() {
        return new Refusal(Refusal.Code.TOO_LARGE, "the body is larger than " + limitName + ", " + maxBytes);
    }
}

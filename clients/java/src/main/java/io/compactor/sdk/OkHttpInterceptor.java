package io.compactor.sdk;

import io.compactor.sdk.internal.ModelCall;
import io.compactor.sdk.internal.Reply;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import okhttp3.Interceptor;
import okhttp3.MediaType;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import okhttp3.ResponseBody;
import okio.Buffer;
import okio.Okio;

/** For OpenAI's SDK, Spring AI, and whatever else takes an application interceptor of OkHttp. */
public final class OkHttpInterceptor implements Interceptor {
    private final Wrapper wrapper;

    public OkHttpInterceptor(Wrapper wrapper) {
        this.wrapper = wrapper;
    }

    @Override
    public Response intercept(Chain chain) throws IOException {
        Request request = chain.request();
        Request.Builder forwarded = request.newBuilder();
        request.headers().names().stream().filter(ModelCall::isOurs).forEach(forwarded::removeHeader);
        Optional<ModelCall> call =
                wrapper.callOf(request.method(), request.url().encodedPath(), request.header(ModelCall.SESSION_HEADER));
        RequestBody body = request.body();
        if (call.isEmpty() || body == null) {
            return chain.proceed(forwarded.build());
        }
        request.headers().names().stream().filter(ModelCall::isSettledAnew).forEach(forwarded::removeHeader);
        Buffer content = new Buffer();
        body.writeTo(content);
        Reply<Response> reply = call.get()
                .send(
                        content.readByteArray(),
                        bytes -> replyOf(chain.proceed(forwarded
                                .post(RequestBody.create(bytes, body.contentType()))
                                .build())),
                        chain.call()::isCanceled);
        Response original = reply.original();
        Response.Builder response = original != null
                ? original.newBuilder()
                : new Response.Builder()
                        .request(request)
                        .protocol(Protocol.HTTP_1_1)
                        .code(reply.status())
                        .message("");
        reply.headers().forEach(response::header);
        return response.body(ResponseBody.create(
                        Okio.buffer(Okio.source(reply.body())), MediaType.parse(reply.contentType()), -1))
                .build();
    }

    private static Reply<Response> replyOf(Response response) {
        return new Reply<>(
                response,
                response.code(),
                response.header("Content-Type"),
                Objects.requireNonNull(response.body()).byteStream());
    }
}

package io.compactor.sdk;

import dev.langchain4j.http.client.HttpClient;
import dev.langchain4j.http.client.HttpClientBuilder;
import dev.langchain4j.http.client.HttpClientBuilderLoader;
import java.time.Duration;

/** For the {@code httpClientBuilder} of LangChain4j's models for OpenAI and Anthropic. */
public final class LangChain4jHttp implements HttpClientBuilder {
    private final Wrapper wrapper;
    private final HttpClientBuilder next;

    /** Reaches the provider with the HTTP client that LangChain4j finds on the class path. */
    public LangChain4jHttp(Wrapper wrapper) {
        this(wrapper, HttpClientBuilderLoader.loadHttpClientBuilder());
    }

    public LangChain4jHttp(Wrapper wrapper, HttpClientBuilder next) {
        this.wrapper = wrapper;
        this.next = next;
    }

    @Override
    public Duration connectTimeout() {
        return next.connectTimeout();
    }

    @Override
    public LangChain4jHttp connectTimeout(Duration timeout) {
        next.connectTimeout(timeout);
        return this;
    }

    @Override
    public Duration readTimeout() {
        return next.readTimeout();
    }

    @Override
    public LangChain4jHttp readTimeout(Duration timeout) {
        next.readTimeout(timeout);
        return this;
    }

    @Override
    public HttpClient build() {
        return new LangChain4jClient(wrapper, next.build());
    }
}

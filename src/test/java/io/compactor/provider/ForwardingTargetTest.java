package io.compactor.provider;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import org.junit.jupiter.api.Test;

class ForwardingTargetTest {
    @Test
    void aQueryGoesOnWithOnlyWhatAUriForbidsEscaped() {
        assertThat(Forwarding.target(URI.create("http://127.0.0.1/v1"), "models", "a=x|y&b={%20}&c[]=5%"))
                .hasToString("http://127.0.0.1/v1/models?a=x%7Cy&b=%7B%20%7D&c[]=5%25");
    }
}

package io.compactor.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.session.SessionClient;
import io.compactor.session.Sessions;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class HungOwnerTest {
    @Test
    @Timeout(60)
    void aForwardedWriteWaitsWhileTheOwnerHasPartitionsAndNoLonger() throws Exception {
        try (ServerSocket hung = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            List<URI> peers =
                    new CopyOnWriteArrayList<>(List.of(URI.create("http://127.0.0.1:" + hung.getLocalPort())));
            Semaphore looks = new Semaphore(0);
            Sessions routing = (Sessions) Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {Sessions.class}, (self, method, arguments) -> {
                        looks.release();
                        return method.getName().equals("peers")
                                ? peers
                                : peers.stream().findFirst();
                    });

            var write = new ClusterSessions(routing, new SimpleMeterRegistry(), null, null)
                    .submit("s", new byte[] {'{', '}'}, Duration.ofMinutes(5));
            try (Socket forwarded = hung.accept()) {
                looks.acquire(3);
                assertThat(forwarded.getInputStream().read()).isEqualTo('P');
                assertThat(write).isNotDone();

                peers.clear();

                assertThat(write)
                        .failsWithin(Duration.ofSeconds(30))
                        .withThrowableThat()
                        .withCauseInstanceOf(SessionClient.OutcomeUnknown.class);
            }
        }
    }
}

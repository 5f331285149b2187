package io.compactor.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.cli.EmbeddedBroker;
import io.compactor.cli.Ports;
import io.compactor.cli.Service;
import io.compactor.testing.TestService;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionListing;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FailoverTimeoutIT {
    private static final String SETTINGS = """
            {role: processor, kafka: {bootstrap_servers: '%s'}, processor: {failover_timeout: %s}}
            """;

    @Test
    void itBoundsATransactionAndIsNamedIfTheBrokersRefuseIt(@TempDir Path directory) throws Exception {
        Map<String, String> kafkasDefault = Map.of("group.min.session.timeout.ms", "6000");
        try (EmbeddedBroker broker = EmbeddedBroker.start(directory, Ports.free(), kafkasDefault);
                Admin admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()))) {
            try (TestService service =
                    TestService.start(SETTINGS.formatted(broker.bootstrapServers(), "8s"), Map.of())) {
                service.ok("POST", "/v1/sessions/s/events", "{\"policy\": {}, \"system\": \"Work.\"}");
                List<String> producers = admin.listTransactions().all().get().stream()
                        .map(TransactionListing::transactionalId)
                        .toList();
                assertThat(admin.describeTransactions(producers).all().get().values())
                        .extracting(TransactionDescription::transactionTimeoutMs)
                        .contains(8_000L);
            }

            String tooShort = SETTINGS.formatted(broker.bootstrapServers(), "3s");
            try (Service refused = Service.start(TestService.configure(tooShort, Map.of()))) {
                assertThatThrownBy(refused::awaitReady)
                        .hasMessageContainingAll("`processor.failover_timeout`", "`group.min.session.timeout.ms`");
            }
        }
    }
}

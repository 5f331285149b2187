package io.compactor.topology.internals;

import io.compactor.concurrent.Reloading;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.apache.kafka.common.security.authenticator.SaslClientCallbackHandler;

/**
 * Logs each new PLAIN or SCRAM connection in with the user and password that the JAAS file holds now. Kafka makes one
 * for each client, and by itself would keep the login that the client started with.
 */
public final class ReloadingLogin extends SaslClientCallbackHandler {
    /** The client property that names the file. */
    public static final String FILE = "sasl.jaas.config" + ReloadingTls.FILE_SUFFIX;

    private Supplier<Map<String, ?>> options = Map::of;

    @Override
    public void configure(Map<String, ?> configs, String mechanism, List<AppConfigurationEntry> entries) {
        super.configure(configs, mechanism, entries);
        Path file = Path.of(String.valueOf(configs.get(FILE)));
        options = Reloading.keepingTheLast(List.of(file), () -> optionsIn(file));
    }

    @Override
    public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
        Map<String, ?> now = options.get();
        for (Callback callback : callbacks) {
            if (callback instanceof NameCallback name && now.get("username") instanceof String user) {
                name.setName(user);
            } else if (callback instanceof PasswordCallback asked && now.get("password") instanceof String password) {
                asked.setPassword(password.toCharArray());
            } else {
                super.handle(new Callback[] {callback});
            }
        }
    }

    private static Map<String, ?> optionsIn(Path file) {
        try {
            Password text = new Password(Json.text(Files.readAllBytes(file)));
            return JaasContext.loadClientContext(Map.of("sasl.jaas.config", text))
                    .configurationEntries()
                    .get(0)
                    .getOptions();
        } catch (IOException | KafkaException | IllegalArgumentException mayQuoteThePassword) {
            throw new IllegalArgumentException(file + " holds no usable `sasl.jaas.config`");
        }
    }
}

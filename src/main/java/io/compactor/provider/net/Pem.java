package io.compactor.provider.net;

import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.Function;
import nl.altindag.ssl.pem.util.PemUtils;

/** Reads PEM files. Every failure is an {@link IllegalArgumentException} that names the setting and quotes no content. */
public final class Pem {
    /** {@code openssl ecparam -genkey} writes this block before the key, and the parser does not know it. */
    private static final String CURVE_NAME = "-----BEGIN EC PARAMETERS-----[^-]*-----END EC PARAMETERS-----";

    private Pem() {}

    public static List<X509Certificate> certificates(String setting, String file) {
        return read(setting, file, "certificate", text -> {
            List<X509Certificate> found = PemUtils.parseCertificate(text);
            if (found.isEmpty()) {
                throw new IllegalArgumentException();
            }
            return found;
        });
    }

    public static PrivateKey privateKey(String setting, String file) {
        return read(setting, file, "unencrypted private key", PemUtils::parsePrivateKey);
    }

    private static <T> T read(String setting, String file, String what, Function<String, T> parser) {
        try {
            return parser.apply(Json.text(Files.readAllBytes(Path.of(file))).replaceAll(CURVE_NAME, ""));
        } catch (IOException e) {
            throw new IllegalArgumentException(setting + ": " + file + " cannot be read", e);
        } catch (RuntimeException mayQuoteTheKey) {
            throw new IllegalArgumentException(setting + ": " + file + " holds no " + what + " as PEM");
        }
    }
}

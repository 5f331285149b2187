package io.compactor.http.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.Internal;
import io.compactor.concurrent.Reloading;
import io.compactor.http.TokenSettings;
import io.compactor.session.Caller;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The configured bearer tokens. Compares their hashes, and takes the same time whichever of them matches. A file may hold
 * a token on each line, so that an old and a new one overlap, and one that is emptied or removed admits nobody.
 */
@Internal
public final class Keyring {
    private static final String SCHEME = "Bearer ";

    private record Key(Supplier<List<byte[]>> hashes, Caller caller) {}

    private final List<Key> keys = new ArrayList<>();

    /** Throws {@link IllegalArgumentException}, naming the entry, if a secret is missing, unusable or repeated. */
    public Keyring(List<TokenSettings> tokens, Map<String, String> environment) {
        for (TokenSettings token : tokens) {
            String entry = "http.tokens[" + keys.size() + "]: ";
            List<Path> files = token.tokenFile() == null ? List.of() : List.of(Path.of(token.tokenFile()));
            Supplier<List<byte[]>> hashes = Reloading.orElse(
                    List.of(), files, () -> hashesIn(secretOf(token, environment, entry), token, entry));
            if (hashes.get().stream().anyMatch(hash -> !callersWith(hash).isEmpty())) {
                throw new IllegalArgumentException(entry + "an earlier entry has the same token");
            }
            keys.add(new Key(hashes, token.caller()));
        }
    }

    private static List<byte[]> hashesIn(String text, TokenSettings token, String entry) {
        List<String> secrets = token.tokenFile() == null
                ? List.of(text.strip())
                : text.lines()
                        .map(String::strip)
                        .filter(line -> !line.isEmpty())
                        .toList();
        if (secrets.isEmpty() || !secrets.stream().allMatch(secret -> secret.matches("[!-~]+"))) {
            throw new IllegalArgumentException(entry + "the token must be one word of printable ASCII");
        }
        return secrets.stream().map(Keyring::hash).toList();
    }

    public boolean isEmpty() {
        return keys.isEmpty();
    }

    /** The caller that an {@code Authorization} header proves. Throws {@link ApiError}. */
    Caller authenticate(@Nullable String authorization) {
        if (authorization == null || !authorization.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
            throw new ApiError(ApiError.Code.UNAUTHORIZED, "send a token in the header `Authorization: Bearer`");
        }
        Caller caller = bearerOf(authorization.substring(SCHEME.length()).strip());
        if (caller == null) {
            throw new ApiError(ApiError.Code.UNAUTHORIZED, "the token is not known");
        }
        return caller;
    }

    /** A token that has come to be in two entries' files has the rights of neither. */
    @Nullable
    Caller bearerOf(String secret) {
        List<Caller> callers = callersWith(hash(secret));
        return callers.size() == 1 ? callers.get(0) : null;
    }

    private List<Caller> callersWith(byte[] hash) {
        List<Caller> found = new ArrayList<>();
        for (Key key : keys) {
            boolean matches = false;
            for (byte[] known : key.hashes().get()) {
                matches |= MessageDigest.isEqual(known, hash);
            }
            if (matches) {
                found.add(key.caller());
            }
        }
        return found;
    }

    private static String secretOf(TokenSettings token, Map<String, String> environment, String entry) {
        if (token.tokenEnv() != null) {
            String secret = environment.get(token.tokenEnv());
            if (secret == null) {
                throw new IllegalArgumentException(
                        entry + "token_env names " + token.tokenEnv() + ", which is not set");
            }
            return secret;
        }
        Path file = Path.of(Objects.requireNonNull(token.tokenFile()));
        try {
            return Json.text(Files.readAllBytes(file));
        } catch (IOException e) {
            String trouble = e instanceof NoSuchFileException ? " does not exist" : " cannot be read";
            throw new IllegalArgumentException(entry + "token_file " + file + trouble, e);
        }
    }

    /** SHA-256. */
    public static byte[] hash(String secret) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(secret.getBytes(UTF_8));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JVM has SHA-256", e);
        }
    }
}

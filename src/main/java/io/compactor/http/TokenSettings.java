package io.compactor.http;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.compactor.Internal;
import io.compactor.session.Caller;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code http.tokens}: where its secret is, and what its bearer may do.
 *
 * @param prefix its tenant; the empty prefix reaches every session
 * @param scope {@code read}, or {@code write}, which includes reading
 * @param summarizers the ones that its events may name; null allows all
 */
public record TokenSettings(
        @Nullable String tokenEnv,
        @Nullable String tokenFile,
        String prefix,
        String scope,
        @Nullable List<String> summarizers) {

    public TokenSettings {
        if ((tokenEnv == null) == (tokenFile == null)) {
            throw new IllegalArgumentException("a token needs either token_env or token_file");
        }
        if (!scope.equals("read") && !scope.equals("write")) {
            throw new IllegalArgumentException("scope must be read or write");
        }
        if (summarizers != null && !summarizers.stream().allMatch(Objects::nonNull)) {
            throw new IllegalArgumentException("summarizers has an empty entry");
        }
    }

    @JsonCreator
    public static TokenSettings of(
            @JsonProperty("token_env") @Nullable String tokenEnv,
            @JsonProperty("token_file") @Nullable String tokenFile,
            @JsonProperty("prefix") @Nullable String prefix,
            @JsonProperty("scope") @Nullable String scope,
            @JsonProperty("summarizers") @Nullable List<String> summarizers) {
        return new TokenSettings(
                tokenEnv,
                tokenFile,
                Objects.requireNonNullElse(prefix, ""),
                Objects.requireNonNullElse(scope, "write"),
                summarizers);
    }

    @Internal
    public Caller caller() {
        return new Caller(prefix, scope.equals("write"), summarizers == null ? null : Set.copyOf(summarizers));
    }
}

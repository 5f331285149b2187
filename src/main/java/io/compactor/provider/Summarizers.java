package io.compactor.provider;

import io.compactor.Internal;
import io.compactor.concurrent.Daemons;
import io.compactor.concurrent.Futures;
import io.compactor.provider.dialect.Dialect;
import io.compactor.provider.net.Egress;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Policy;
import io.compactor.records.tenant.Tenants;
import io.compactor.summary.LocalSummarizer;
import io.compactor.summary.PromptTemplate;
import io.compactor.summary.Summarizer;
import io.compactor.summary.SummarizerProfile;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Every summarizer of a process, as one that passes each request to the summarizer that it names. {@code local} is
 * built in, and so is {@code default} unless it is configured. Its threads are daemons that end when idle.
 */
public final class Summarizers implements Summarizer {
    private static final int LOCAL_CONCURRENCY = 16;

    private final Map<String, SummarizerSettings> settings;
    private final Tenants tenants;
    private final SummaryBudgets budgets;
    private final Map<String, Throttle> throttles = new HashMap<>();
    private final Map<String, Summarizer> byName = new HashMap<>();

    /** Throws {@link IllegalArgumentException} for a bad setting or a missing key, naming it. */
    public Summarizers(
            Map<String, SummarizerSettings> settings, Map<String, String> environment, MeterRegistry meters) {
        this(settings, Tenants.NONE, environment, meters);
    }

    @Internal
    public Summarizers(
            Map<String, SummarizerSettings> settings,
            Tenants tenants,
            Map<String, String> environment,
            MeterRegistry meters) {
        check(settings);
        this.settings = Map.copyOf(settings);
        this.tenants = tenants;
        this.budgets = new SummaryBudgets(tenants, meters);
        settings.forEach((name, one) ->
                throttles.put(name, withNameInErrors(name, () -> throttled(name, one, environment, meters))));
        for (String name : List.of(Policy.LOCAL, Policy.DEFAULT_SUMMARIZER)) {
            if (!settings.containsKey(name)) {
                byName.put(name, new MeteredSummarizer(name, new LocalSummarizer(), meters));
            }
        }
        settings.keySet().forEach(name -> byName.put(name, withFallbacks(name)));
    }

    /** What the planner must know of the configured summarizers. It needs no key, so a processor needs none. */
    public static Map<String, SummarizerProfile> profiles(Map<String, SummarizerSettings> settings) {
        check(settings);
        Map<String, SummarizerProfile> profiles = new HashMap<>();
        settings.forEach((name, one) -> {
            Duration timeout = chain(name, settings).stream()
                    .map(SummarizerSettings::timeout)
                    .reduce(Duration.ZERO, Duration::plus);
            int window = one.contextWindow()
                    - withNameInErrors(name, () -> template(one)).extraTokens();
            profiles.put(name, new SummarizerProfile(window, timeout, one.retryDelay(), input(one)));
        });
        return Map.copyOf(profiles);
    }

    @Internal
    public Tenants tenants() {
        return tenants;
    }

    public Set<String> names() {
        return Set.copyOf(byName.keySet());
    }

    /** How many calls {@code name} can have in flight just now. Further ones would only wait here. */
    public int capacity(String name) {
        Throttle throttle = throttles.get(name);
        if (throttle == null) {
            return LOCAL_CONCURRENCY;
        }
        String fallback = Objects.requireNonNull(settings.get(name)).fallback();
        return fallback != null && throttle.isPaused() ? capacity(fallback) : throttle.bound();
    }

    /** A tenant that is over its budget gets a failure, so that its session asks again once the budget allows it. */
    @Override
    public CompletableFuture<CompactionResult> summarize(CompactionRequest request) {
        return summarize(request, spent -> CompletableFuture.completedFuture(CompactionResult.failed(request, spent)));
    }

    /** For a caller that cannot ask again later: a tenant that is over its budget gets a digest. */
    @Internal
    public CompletableFuture<CompactionResult> summarizeNow(CompactionRequest request) {
        Summarizer local = Objects.requireNonNull(byName.get(Policy.LOCAL));
        return summarize(
                request, spent -> Futures.map(local.summarize(request), digest -> digest.asFallbackFor(spent)));
    }

    private CompletableFuture<CompactionResult> summarize(
            CompactionRequest request, Function<Failure, CompletableFuture<CompactionResult>> ifSpent) {
        Summarizer summarizer = byName.get(request.summarizer());
        if (summarizer == null) {
            String message = "the session's summarizer is not configured on this worker";
            return CompletableFuture.completedFuture(
                    CompactionResult.failed(request, Failure.of(Failure.Type.INVALID_REQUEST, message)));
        }
        return settings.containsKey(request.summarizer())
                ? budgets.call(summarizer, request, ifSpent)
                : summarizer.summarize(request);
    }

    private Summarizer withFallbacks(String name) {
        SummarizerSettings own = settings.get(name);
        if (own == null) {
            return Objects.requireNonNull(byName.get(name));
        }
        Throttle throttle = Objects.requireNonNull(throttles.get(name));
        String fallback = own.fallback();
        if (fallback == null) {
            return throttle;
        }
        SummarizerSettings other = settings.get(fallback);
        return new Fallback(throttle, withFallbacks(fallback), other != null && input(other) == input(own));
    }

    private static Throttle throttled(
            String name, SummarizerSettings settings, Map<String, String> environment, MeterRegistry meters) {
        Dialect dialect = Dialect.of(settings);
        ModelServer server = new ModelServer(
                settings,
                dialect,
                ApiKey.source(settings.apiKeyEnv(), settings.apiKeyFile(), environment),
                threads(name),
                Egress.to(settings.baseUrl(), environment));
        Summarizer model = new ModelSummarizer(settings, template(settings), dialect, server);
        // In one queue with the prompts of a burst, no call would leave and no answer be read until all were rendered.
        return new Throttle(new MeteredSummarizer(name, model, meters), settings, threads(name + "-prompts"));
    }

    /** Each summarizer has its own threads, so that a name lookup that hangs holds up no other summarizer. */
    private static Executor threads(String name) {
        int count = Math.max(2, Math.min(8, Runtime.getRuntime().availableProcessors()));
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                count, count, 30, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), new Daemons("summarizer-" + name));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    private static SummarizerProfile.Input input(SummarizerSettings settings) {
        if (settings.api().isProviderSide()) {
            return SummarizerProfile.Input.CONTEXT_TO_CUT;
        }
        return settings.shareCache() ? SummarizerProfile.Input.WHOLE_CONTEXT : SummarizerProfile.Input.SPAN;
    }

    private static PromptTemplate template(SummarizerSettings settings) {
        String file = settings.promptFile();
        if (file == null) {
            return PromptTemplate.DEFAULT;
        }
        PromptTemplate template;
        try {
            template = PromptTemplate.of(Files.readAllBytes(Path.of(file)));
        } catch (IOException e) {
            throw new IllegalArgumentException("prompt_file: " + file + " cannot be read", e);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("prompt_file: " + file + ": " + e.getMessage(), e);
        }
        if (settings.contextWindow() - template.extraTokens() < SummarizerSettings.SMALLEST_WINDOW) {
            throw new IllegalArgumentException("prompt_file: " + file + " leaves no room in context_window");
        }
        return template;
    }

    private static void check(Map<String, SummarizerSettings> settings) {
        settings.forEach((name, one) -> {
            if (name.equals(Policy.LOCAL) || name.equals(Policy.DROP)) {
                throw new IllegalArgumentException("summarizers." + name + ": this name is built in; choose another");
            }
            if (one == null) {
                throw new IllegalArgumentException("summarizers." + name + ": base_url is required");
            }
        });
        settings.keySet().forEach(name -> chain(name, settings));
    }

    /** The configured summarizers that a request for {@code name} can reach, in order. */
    private static List<SummarizerSettings> chain(String name, Map<String, SummarizerSettings> settings) {
        List<String> path = new ArrayList<>();
        String next = name;
        while (next != null && settings.containsKey(next)) {
            boolean repeated = path.contains(next);
            path.add(next);
            if (repeated) {
                throw new IllegalArgumentException(
                        "summarizers." + name + ": fallback goes in a circle: " + String.join(" -> ", path));
            }
            next = settings.get(next).fallback();
        }
        if (next != null && !next.equals(Policy.LOCAL) && !next.equals(Policy.DEFAULT_SUMMARIZER)) {
            throw new IllegalArgumentException("summarizers." + path.get(path.size() - 1) + ": fallback `" + next
                    + "` is neither a configured summarizer nor `local`");
        }
        return path.stream()
                .map(step -> Objects.requireNonNull(settings.get(step)))
                .toList();
    }

    private static <T> T withNameInErrors(String name, Supplier<T> step) {
        try {
            return step.get();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("summarizers." + name + ": " + e.getMessage(), e);
        }
    }
}

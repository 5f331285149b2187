package io.compactor.provider;

import io.compactor.concurrent.Futures;
import io.compactor.provider.dialect.Answer;
import io.compactor.provider.dialect.Degenerate;
import io.compactor.provider.dialect.Dialect;
import io.compactor.provider.dialect.Dialect.Post;
import io.compactor.provider.dialect.Overflow;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionRequest.Prefix;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Source;
import io.compactor.summary.Prompt;
import io.compactor.summary.PromptTemplate;
import io.compactor.summary.Summarizer;
import io.compactor.transcript.Tokens;
import io.compactor.transcript.Usage;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks one model. A summarizer that sends the session's own context does so where it can, and otherwise sends the
 * standalone request, which works for any session. Both together stay within the one timeout.
 */
record ModelSummarizer(SummarizerSettings settings, PromptTemplate template, Dialect dialect, ModelServer server)
        implements Summarizer {
    private static final Logger LOG = LoggerFactory.getLogger(ModelSummarizer.class);
    /** Allows for the error of our estimate. Some servers refuse a prompt and cap that together pass the window. */
    private static final double MARGIN = 1.2;

    private static final int MOST_DOUBLINGS = 4;

    @Override
    public CompletableFuture<CompactionResult> summarize(CompactionRequest request) {
        String model = settings.model() != null ? settings.model() : request.model();
        if (model == null) {
            String message = "no model: set the summarizer's `model`, or send `model` with the session's events";
            return CompletableFuture.completedFuture(
                    CompactionResult.failed(request, Failure.of(Failure.Type.INVALID_REQUEST, message)));
        }
        long deadline = System.nanoTime() + settings.timeout().toNanos();
        Prefix context = usableContext(request, model);
        CompletableFuture<BilledAnswer> reply =
                context == null ? standalone(request, model, deadline) : withContext(request, context, model, deadline);
        return Futures.map(reply, done -> result(request, model, done));
    }

    private @Nullable Prefix usableContext(CompactionRequest request, String model) {
        Prefix context = request.context();
        boolean usable = (settings.shareCache() || settings.api().isProviderSide())
                && context != null
                && !context.items().isEmpty()
                && request.kind() == CompactionRequest.Kind.HISTORY
                && request.format().equals(settings.api().format())
                && model.equals(request.model());
        return usable ? context : null;
    }

    private CompletableFuture<BilledAnswer> standalone(CompactionRequest request, String model, long deadline) {
        Prompt prompt = Prompt.standalone(request, template);
        long tokens = (long) Tokens.of(prompt.system()) + Tokens.of(prompt.user());
        Post post = dialect.standalone(model, prompt, outputCap(request, tokens));
        return Futures.map(
                server.send(post, false, request.maxTokens(), deadline),
                reply -> checked(request, reply, tokens, prompt.instruction()));
    }

    private CompletableFuture<BilledAnswer> withContext(
            CompactionRequest request, Prefix context, String model, long deadline) {
        // A provider's compaction stands for all that it was sent, whatever the range.
        boolean hasTail =
                settings.shareCache() && context.through() > request.range().to();
        String instruction = Prompt.afterContext(request, hasTail, template);
        long tokens = Tokens.of(instruction) + tokens(request, context);
        Post post = dialect.withContext(model, context, instruction, outputCap(request, tokens));
        return Futures.then(server.send(post, settings.api().isProviderSide(), request.maxTokens(), deadline), sent -> {
            BilledAnswer first = checked(request, sent, tokens, instruction);
            if (!(first.answer() instanceof Answer.Failed failed) || !isAboutTheContext(failed.failure())) {
                return CompletableFuture.completedFuture(first);
            }
            LOG.warn(
                    "Summarizer {} sends the standalone request, as the session's context was not accepted: {}",
                    request.summarizer(),
                    failed.failure().message());
            return Futures.map(
                    standalone(request, model, deadline),
                    second -> new BilledAnswer(second.answer(), first.usage().plus(second.usage())));
        });
    }

    /** Sending the same context again would fail in the same way for ever. */
    private static boolean isAboutTheContext(Failure failure) {
        return failure.type() == Failure.Type.OVERFLOW
                || failure.type() == Failure.Type.INVALID_REQUEST
                || failure.type() == Failure.Type.REFUSED;
    }

    private static long tokens(CompactionRequest request, Prefix context) {
        long items = context.items().stream()
                .mapToLong(item -> request.format().read(item).facts().tokens())
                .sum();
        return items
                + (context.system() == null ? 0 : Tokens.of(context.system().toString()))
                + (context.tools() == null ? 0 : Tokens.of(context.tools().toString()));
    }

    /**
     * Reasoning counts against the cap in every API, so it gets room of its own where the window has any. Each answer
     * that was cut off doubles the cap.
     */
    private int outputCap(CompactionRequest request, long promptTokens) {
        long wanted = ((long) request.maxTokens() + settings.reasoningTokens()) << cutOffs(request);
        return (int) Math.max(request.maxTokens(), Math.min(wanted, room(promptTokens)));
    }

    private static int cutOffs(CompactionRequest request) {
        return Math.max(0, Math.min(MOST_DOUBLINGS, Objects.requireNonNullElse(request.cutOffs(), 0)));
    }

    private long room(long promptTokens) {
        return settings.contextWindow()
                - (long) (promptTokens * settings.api().format().usualScale() * MARGIN);
    }

    /** Fails a text that its server passed off as a finished summary. */
    private BilledAnswer checked(CompactionRequest request, BilledAnswer reply, long promptTokens, String instruction) {
        Answer answer = reply.answer();
        if (answer instanceof Answer.Text text) {
            // llama.cpp's Responses API calls an answer `completed` that it has cut off at the cap.
            if (settings.api() == Api.RESPONSES && reply.usage().outputTokens() == outputCap(request, promptTokens)) {
                answer = Answer.TRUNCATED;
            } else if (Degenerate.recites(text.text(), instruction)) {
                answer = Degenerate.RECITAL;
            }
        }
        return withOverflow(request, new BilledAnswer(answer, reply.usage()), promptTokens);
    }

    /** Turns an answer into an overflow where only a shorter prompt can cure it. */
    private BilledAnswer withOverflow(CompactionRequest request, BilledAnswer reply, long promptTokens) {
        long room = room(promptTokens);
        boolean crowded = outputCap(request, promptTokens) >= room && room < settings.contextWindow() / 2;
        if (reply.answer().equals(Answer.TRUNCATED) && cutOffs(request) > 0 && crowded) {
            return new BilledAnswer(Answer.NO_ROOM, reply.usage());
        }
        if (!settings.detectTruncation()) {
            return reply;
        }
        return Overflow.silentTruncation(promptTokens, reply.usage().inputTokens())
                .map(failure -> new BilledAnswer(new Answer.Failed(failure), reply.usage()))
                .orElse(reply);
    }

    private static CompactionResult result(CompactionRequest request, String model, BilledAnswer reply) {
        CompactionResult result;
        if (reply.answer() instanceof Answer.Text text) {
            result = CompactionResult.summary(request, text.text(), Source.MODEL);
        } else if (reply.answer() instanceof Answer.Compaction compaction) {
            result = CompactionResult.compaction(request, compaction.item());
        } else {
            result = CompactionResult.failed(request, ((Answer.Failed) reply.answer()).failure());
        }
        Usage usage = reply.usage();
        return result.withCost(model, usage.isEmpty() ? null : usage);
    }
}

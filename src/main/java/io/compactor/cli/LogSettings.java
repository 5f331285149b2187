package io.compactor.cli;

import static java.util.Objects.requireNonNullElse;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.OutputStreamAppender;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.compactor.records.Named;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What goes to standard error.
 *
 * @param libraryLevel of Kafka, Jetty and every other library
 */
record LogSettings(Format format, Level level, Level libraryLevel) {
    /** Their errors repeat what the service reports itself, or say that the embedded broker is short of CPU. */
    private static final List<String> REDUNDANT = List.of(
            "org.apache.kafka.clients.NetworkClient",
            "org.apache.kafka.controller.ReplicationControlManager",
            "org.apache.kafka.streams.errors.LogAndFailProcessingExceptionHandler",
            "org.apache.kafka.streams.processor.internals.ProcessorNode");

    enum Format implements Named {
        TEXT,
        JSON
    }

    enum Level implements Named {
        OFF,
        ERROR,
        WARN,
        INFO,
        DEBUG
    }

    @JsonCreator
    static LogSettings of(
            @JsonProperty("format") @Nullable Format format,
            @JsonProperty("level") @Nullable Level level,
            @JsonProperty("library_level") @Nullable Level libraryLevel) {
        return new LogSettings(
                requireNonNullElse(format, Format.TEXT),
                requireNonNullElse(level, Level.INFO),
                requireNonNullElse(libraryLevel, Level.ERROR));
    }

    /** Reconfigures the logging of this process. */
    void apply() {
        LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
        var root = context.getLogger(Logger.ROOT_LOGGER_NAME);
        root.setLevel(ch.qos.logback.classic.Level.valueOf(libraryLevel.name()));
        context.getLogger("io.compactor").setLevel(ch.qos.logback.classic.Level.valueOf(level.name()));
        REDUNDANT.forEach(name -> context.getLogger(name)
                .setLevel(libraryLevel == Level.ERROR ? ch.qos.logback.classic.Level.OFF : null));
        if (libraryLevel == Level.DEBUG) {
            // At this level Jetty prints the bodies and headers of requests.
            context.getLogger("org.eclipse.jetty").setLevel(ch.qos.logback.classic.Level.INFO);
        }
        if (format == Format.JSON && root.getAppender("stderr") instanceof OutputStreamAppender<ILoggingEvent> stderr) {
            JsonLines json = new JsonLines();
            json.setContext(context);
            json.start();
            stderr.setEncoder(json);
        }
    }
}

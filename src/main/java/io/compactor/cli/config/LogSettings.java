package io.compactor.cli.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.OutputStreamAppender;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.Named;
import io.compactor.transcript.Json;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What goes to standard error.
 *
 * @param libraryLevel of Kafka, Jetty and every other library
 */
public record LogSettings(Format format, Level level, Level libraryLevel) {
    /** These loggers' errors repeat what the service reports, or say that the embedded broker is short of CPU. */
    private static final List<String> REDUNDANT = List.of(
            "org.apache.kafka.clients.NetworkClient",
            "org.apache.kafka.controller.ReplicationControlManager",
            "org.apache.kafka.streams.errors.LogAndFailProcessingExceptionHandler",
            "org.apache.kafka.streams.processor.internals.ProcessorNode");

    public enum Format implements Named {
        TEXT,
        JSON
    }

    public enum Level implements Named {
        OFF,
        ERROR,
        WARN,
        INFO,
        DEBUG
    }

    public LogSettings {
        format = requireNonNullElse(format, Format.TEXT);
        level = requireNonNullElse(level, Level.INFO);
        libraryLevel = requireNonNullElse(libraryLevel, Level.ERROR);
    }

    /** Reconfigures the logging of this process. */
    public void apply() {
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
            LayoutWrappingEncoder<ILoggingEvent> json = new LayoutWrappingEncoder<>();
            json.setLayout(new JsonLines());
            json.setCharset(UTF_8);
            stderr.setEncoder(json);
        }
    }

    /** One object a line, with the keys that log collectors look for. Logback's own has no plain {@code message}. */
    private static final class JsonLines extends LayoutBase<ILoggingEvent> {
        @Override
        public String doLayout(ILoggingEvent event) {
            ObjectNode fields = Json.object()
                    .put("time", event.getInstant().toString())
                    .put("level", event.getLevel().toString())
                    .put("logger", event.getLoggerName())
                    .put("thread", event.getThreadName())
                    .put("message", event.getFormattedMessage());
            if (event.getThrowableProxy() != null) {
                fields.put("exception", ThrowableProxyUtil.asString(event.getThrowableProxy()));
            }
            return fields + "\n";
        }
    }
}

package io.compactor.cli.run.agent;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import io.compactor.cli.CommandFailure;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Reads agents' settings. They may hold keys, so no message quotes them. */
final class SettingsFiles {
    static final ObjectMapper TOML = new TomlMapper();
    static final ObjectMapper JSON = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
            .build();

    private SettingsFiles() {}

    /** Those of the files that exist, each laid over the ones before it. */
    static ObjectNode read(ObjectMapper syntax, List<Path> files) {
        ObjectNode all = Json.object();
        for (Path file : files) {
            if (Files.isRegularFile(file)) {
                try {
                    merge(all, parse(syntax, Json.text(Files.readAllBytes(file)), file.toString()));
                } catch (IOException e) {
                    throw new CommandFailure("cannot read " + file + ", which may name the agent's provider", e);
                }
            }
        }
        return all;
    }

    static ObjectNode parse(ObjectMapper syntax, String text, String origin) {
        try {
            return syntax.readTree(text) instanceof ObjectNode settings ? settings : Json.object();
        } catch (JsonProcessingException e) {
            String line =
                    e.getLocation() == null ? "" : ", line " + e.getLocation().getLineNr();
            throw CommandFailure.badSetting(
                    origin + line + ": not valid " + syntax.getFactory().getFormatName());
        }
    }

    /** Mappings are merged, and any other value replaces the one that is there. */
    static ObjectNode merge(ObjectNode under, JsonNode over) {
        over.propertyStream().forEach(field -> {
            if (field.getValue().isObject() && under.get(field.getKey()) instanceof ObjectNode inner) {
                merge(inner, field.getValue());
            } else {
                under.set(field.getKey(), field.getValue().deepCopy());
            }
        });
        return under;
    }
}

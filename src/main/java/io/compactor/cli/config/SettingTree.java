package io.compactor.cli.config;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import io.compactor.cli.CommandFailure;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.yaml.snakeyaml.error.MarkedYAMLException;

/** Settings as they were written, before they are checked. What is put later overrides what is there. */
public record SettingTree(ObjectNode root) {
    static final YAMLMapper YAML = YAMLMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();

    public static SettingTree read(Path file) {
        try {
            return parse(Json.utf8(Files.readAllBytes(file)), file.toString());
        } catch (NoSuchFileException e) {
            throw CommandFailure.badSetting("the configuration file " + file + " does not exist");
        } catch (IOException e) {
            String cause = e instanceof AccessDeniedException ? "permission denied" : e.getMessage();
            throw CommandFailure.badSetting("cannot read the configuration file " + file + ": " + cause);
        }
    }

    public static SettingTree parse(byte[] yaml, String origin) {
        try (YAMLParser scan = YAML.getFactory().createParser(yaml)) {
            while (scan.nextToken() != null) {
                // Jackson reads an alias as the anchor's name, which would pass for a value.
                if (scan.isCurrentAlias()) {
                    throw new JsonParseException(scan, "YAML aliases are not supported; write the value out");
                }
            }
            List<JsonNode> documents =
                    YAML.readValues(YAML.createParser(yaml), JsonNode.class).readAll();
            documents.removeIf(document -> document.isNull() || "".equals(document.textValue()));
            if (documents.size() > 1 || !documents.stream().allMatch(JsonNode::isObject)) {
                throw CommandFailure.badSetting(origin + " must hold one mapping of settings");
            }
            return new SettingTree(documents.isEmpty() ? Json.object() : (ObjectNode) documents.get(0));
        } catch (IOException e) {
            throw CommandFailure.badSetting(origin + describe(e));
        }
    }

    /** The parser's own message quotes the line, which may hold a secret. */
    private static String describe(IOException failure) {
        if (failure.getCause() instanceof MarkedYAMLException yaml && yaml.getProblemMark() != null) {
            return ", line " + (yaml.getProblemMark().getLine() + 1) + ": not valid YAML: " + yaml.getProblem();
        }
        if (failure instanceof JsonProcessingException json && json.getLocation() != null) {
            return ", line " + json.getLocation().getLineNr() + ": " + json.getOriginalMessage();
        }
        return " is not valid YAML: " + failure.getMessage();
    }

    void put(List<String> path, JsonNode value) {
        ObjectNode parent = root;
        for (int i = 0; i < path.size() - 1; i++) {
            String name = path.get(i);
            if (parent.hasNonNull(name) && !parent.get(name).isObject()) {
                throw CommandFailure.badSetting("`" + String.join(".", path.subList(0, i + 1)) + "` must be a mapping");
            }
            parent = parent.get(name) instanceof ObjectNode child ? child : parent.putObject(name);
        }
        parent.set(path.get(path.size() - 1), value);
    }

    /** Sets a key such as {@code topics.prefix}. */
    public void put(String key, Object value) {
        put(List.of(key.split("\\.")), Json.MAPPER.valueToTree(value));
    }

    public boolean has(String key) {
        JsonNode value = root.at("/" + key.replace('.', '/'));
        return !value.isMissingNode() && !value.isNull();
    }
}

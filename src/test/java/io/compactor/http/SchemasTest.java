package io.compactor.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.http.server.ApiError;
import io.compactor.records.CompactionRequest;
import io.compactor.records.Context;
import io.compactor.records.Event;
import io.compactor.records.EventReader;
import io.compactor.records.Failure;
import io.compactor.records.Limits;
import io.compactor.records.Named;
import io.compactor.records.Policy;
import io.compactor.records.Reason;
import io.compactor.records.Refusal;
import io.compactor.records.Source;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds what is published, in schemas/ and in the manual, to the code. */
class SchemasTest {
    private static final String EVENT = "event.schema.json";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{}",
                "{'type':null,'items':null,'policy':null,'format':null}",
                "{'schema_version':1,'session_id':'s','event_id':'e','timestamp':1.5,'if_version':0,'create':false}",
                "{'items':[{'role':'user'}],'usage':{},'generation':2,'model':'m','pin':true,'publish':true}",
                "{'format':'anthropic','system':[{'type':'text'}],'tools':[],'metadata':{'a':'b'}}",
                "{'policy':{'context_window':1000,'summarizer':null,'keep_tool_outputs':['a'],'expire_when_idle':'1h30m'}}",
                "{'policy':{'publish_when_idle':'PT5S','stale_thinking':'keep'}}",
                "{'type':'compact','instructions':'Dwell on it.','system':'Be brief.'}",
                "{'type':'pin','seqs':[1,2]}",
                "{'type':'unpin','seqs':[1]}",
                "{'type':'rewind','to':0,'items':[],'summarize':true}",
                "{'type':'delete','if_version':3}"
            })
    void aValidEventPassesBothTheSchemaAndTheReader(String event) {
        Schemas.assertValid(EVENT, Json.tree(json(event)));
        assertThatCode(() -> read(json(event))).doesNotThrowAnyException();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[]",
                "{'itmes':[]}",
                "{'type':'merge'}",
                "{'schema_version':2}",
                "{'event_id':''}",
                "{'event_id':7}",
                "{'if_version':-1}",
                "{'generation':1.5}",
                "{'create':'no'}",
                "{'timestamp':true}",
                "{'metadata':{'a':1}}",
                "{'format':'gemini'}",
                "{'items':'hello'}",
                "{'items':['hello']}",
                "{'usage':5}",
                "{'system':{}}",
                "{'tools':{}}",
                "{'seqs':[1]}",
                "{'type':'compact','items':[]}",
                "{'type':'pin'}",
                "{'type':'unpin','seqs':[]}",
                "{'type':'pin','seqs':[0]}",
                "{'type':'rewind'}",
                "{'type':'rewind','to':null}",
                "{'type':'delete','policy':{}}",
                "{'policy':{'context_windw':1000}}",
                "{'policy':{'stale_thinking':'maybe'}}",
                "{'policy':{'expire_when_idle':'soon'}}"
            })
    void anInvalidEventFailsBothTheSchemaAndTheReader(String event) {
        assertThat(Schemas.violations(EVENT, Json.tree(json(event)))).isNotEmpty();
        assertThatThrownBy(() -> read(json(event))).isInstanceOf(Refusal.class);
    }

    @Test
    void thePolicySchemaHasEveryFieldWithTheDefaultAndTheBoundsOfTheCode() {
        JsonNode fields = Schemas.file("policy.schema.json").path("properties");
        JsonNode defaults = Policy.DEFAULT.given();

        assertThat(fields.fieldNames()).toIterable().containsExactlyElementsOf(defaults::fieldNames);
        for (Map.Entry<String, JsonNode> field : fields.properties()) {
            String name = field.getKey();
            JsonNode schema = field.getValue();
            assertThat(defaults.get(name)).as(name).hasToString(String.valueOf(schema.get("default")));
            if (schema.has("minimum")) {
                assertThatThrownBy(() -> Policy.DEFAULT.with(Json.object().put(name, -1)))
                        .hasMessageEndingWith("from " + schema.get("minimum") + " to " + schema.get("maximum"));
            }
        }
    }

    @Test
    void everyNamedValueIsInItsSchema() {
        assertListed("rejection.schema.json", "/properties/code/examples", Refusal.Code.values());
        assertListed("error.schema.json", "/properties/error/properties/code/examples", ApiError.Code.values());
        assertListed("checkpoint.schema.json", "/properties/reason/examples", Reason.values());
        assertListed("checkpoint.schema.json", "/properties/source/examples", Source.values());
        assertListed("context.schema.json", "/properties/status/enum", Context.Status.values());
        assertListed("compaction-request.schema.json", "/properties/kind/examples", CompactionRequest.Kind.values());
        assertListed(
                "compaction-result.schema.json", "/properties/failure/properties/type/examples", Failure.Type.values());
    }

    @Test
    void openApiHasExactlyTheRoutesAndParametersOfTheServer() {
        Map<String, List<String>> served = new HashMap<>();
        Stream.of("/healthz", "/readyz", "/metrics").forEach(probe -> served.put("GET " + probe, List.of()));
        Stream.of("/v1/responses", "/v1/responses/compact").forEach(added -> served.put("POST " + added, List.of()));
        served.put("POST /proxy/{upstream}/v1/{path}", List.of());
        served.put("POST /v1/prepare", List.of("wait", "timeout"));
        for (Endpoint endpoint : Endpoint.values()) {
            served.put(endpoint.method().name() + " " + endpoint.path(), endpoint.parameters());
        }

        Map<String, List<String>> published = new HashMap<>();
        for (Map.Entry<String, JsonNode> path : Schemas.OPENAPI.path("paths").properties()) {
            for (Map.Entry<String, JsonNode> operation : path.getValue().properties()) {
                if (operation.getValue().has("responses")) {
                    String route = operation.getKey().toUpperCase(Locale.ROOT) + " " + path.getKey();
                    published.put(route, queryParameters(operation.getValue()));
                }
            }
        }

        assertThat(published).isEqualTo(served);
    }

    @ParameterizedTest
    @ValueSource(strings = {"openapi.yaml", "asyncapi.yaml"})
    void everyReferenceLeadsSomewhere(String name) {
        JsonNode document = Schemas.file(name);

        assertThat(document.findValuesAsText("$ref")).isNotEmpty().allSatisfy(target -> {
            JsonNode found = target.startsWith("#") ? document.at(target.substring(1)) : Schemas.file(target);
            assertThat(found.isObject()).as(target).isTrue();
        });
    }

    @Test
    void theManualNamesEveryFieldCodeAndRoute() throws IOException {
        String manual = Files.readString(Path.of("docs", "integrating.md"));
        List<String> names = new ArrayList<>();
        for (String record : List.of(
                "event", "policy", "context", "checkpoint", "compaction-request", "compaction-result", "rejection")) {
            Schemas.file(record + ".schema.json")
                    .path("properties")
                    .fieldNames()
                    .forEachRemaining(names::add);
        }
        Stream.<Named[]>of(Refusal.Code.values(), ApiError.Code.values(), Failure.Type.values(), Event.Type.values())
                .flatMap(Arrays::stream)
                .forEach(value -> names.add(value.wireName()));
        Arrays.stream(Endpoint.values())
                .forEach(route -> names.add(route.method().name() + " " + route.path()));

        assertThat(names).filteredOn(name -> !manual.contains("`" + name + "`")).isEmpty();
    }

    private static List<String> queryParameters(JsonNode operation) {
        return operation
                .path("parameters")
                .valueStream()
                .map(parameter -> Schemas.resolved(Schemas.OPENAPI, parameter))
                .filter(parameter -> parameter.path("in").asText().equals("query"))
                .map(parameter -> parameter.path("name").asText())
                .toList();
    }

    private static void assertListed(String schema, String pointer, Named[] values) {
        assertThat(Schemas.file(schema).at(pointer))
                .extracting(JsonNode::asText)
                .containsExactlyElementsOf(
                        Arrays.stream(values).map(Named::wireName).toList());
    }

    private static void read(byte[] json) {
        Event event = new EventReader(Limits.DEFAULT).read("s", json);
        if (event.policy() != null) {
            Policy.DEFAULT.with(event.policy());
        }
    }

    private static byte[] json(String singleQuoted) {
        return singleQuoted.replace('\'', '"').getBytes(UTF_8);
    }
}

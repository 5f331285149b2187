{{/* The service's configuration, and the secrets that it names. Paths are relative to the pod's working directory. */}}

{{- define "compactor.generatesToken" -}}
{{- with .Values.auth }}{{ if and .generateToken (not .tokens) (not .allowAnonymous) }}true{{ end }}{{ end }}
{{- end }}

{{/* An upgrade with --reuse-values from a chart without `tls` has no such key. */}}
{{- define "compactor.tlsSecret" -}}
{{- (.Values.tls | default dict).secret | default "" }}
{{- end }}

{{- define "compactor.scheme" -}}
{{- if include "compactor.tlsSecret" . }}https{{ else }}http{{ end }}
{{- end }}

{{/* auth.tokens, or the generated one, as a JSON array. */}}
{{- define "compactor.tokens" -}}
{{- if include "compactor.generatesToken" . }}
{{- list (dict "secret" (dict "name" (print (include "compactor.fullname" .) "-token") "key" "token")) | toJson }}
{{- else }}
{{- .Values.auth.tokens | toJson }}
{{- end }}
{{- end }}

{{/* Of a role: the Secrets' keys that it needs, by their file's name under secrets/, as JSON. */}}
{{- define "compactor.secretFiles" -}}
{{- $kafka := .root.Values.kafka }}
{{- $login := and (eq .role "worker") $kafka.sasl.workerJaasConfig | default $kafka.sasl.jaasConfig }}
{{- $files := dict }}
{{- range $file, $secret := dict "kafka-ca" $kafka.tls.ca "kafka-certificate" $kafka.tls.certificate "kafka-key" $kafka.tls.privateKey "kafka-jaas" $login "ca" $.root.Values.ca }}
{{- if $secret }}{{ $_ := set $files $file $secret }}{{ end }}
{{- end }}
{{- with include "compactor.tlsSecret" .root }}
{{- $_ := set $files "tls-certificate" (dict "name" . "key" "tls.crt") }}
{{- $_ = set $files "tls-key" (dict "name" . "key" "tls.key") }}
{{- end }}
{{- range $name, $secret := .root.Values.apiKeys }}
{{- $_ := set $files (print "api-key-" $name) $secret }}
{{- end }}
{{- if eq .role "processor" }}
{{- range $name, $secret := .root.Values.upstreamKeys }}
{{- $_ := set $files (print "upstream-key-" $name) $secret }}
{{- end }}
{{- range $index, $token := include "compactor.tokens" .root | fromJsonArray }}
{{- $_ := set $files (printf "token-%d" $index) $token.secret }}
{{- end }}
{{- end }}
{{- toJson $files }}
{{- end }}

{{- define "compactor.kafkaSettings" -}}
{{- $config := deepCopy .config }}
{{- $files := dict }}
{{- if .sasl.mechanism }}
{{- $_ := set $config "security.protocol" (.tls.enabled | ternary "SASL_SSL" "SASL_PLAINTEXT") }}
{{- $_ = set $config "sasl.mechanism" .sasl.mechanism }}
{{- if .sasl.jaasConfig }}
{{- $_ = set $files "sasl.jaas.config" "secrets/kafka-jaas" }}
{{- else }}
{{- $_ = set $config "sasl.jaas.config" "software.amazon.msk.auth.iam.IAMLoginModule required;" }}
{{- end }}
{{- if eq .sasl.mechanism "AWS_MSK_IAM" }}
{{- $_ = set $config "sasl.client.callback.handler.class" "software.amazon.msk.auth.iam.IAMClientCallbackHandler" }}
{{- end }}
{{- else if .tls.enabled }}
{{- $_ := set $config "security.protocol" "SSL" }}
{{- end }}
{{- if .tls.ca }}
{{- $_ := set $config "ssl.truststore.type" "PEM" }}
{{- $_ = set $files "ssl.truststore.certificates" "secrets/kafka-ca" }}
{{- end }}
{{- if .tls.certificate }}
{{- $_ := set $config "ssl.keystore.type" "PEM" }}
{{- $_ = set $files "ssl.keystore.certificate.chain" "secrets/kafka-certificate" }}
{{- $_ = set $files "ssl.keystore.key" "secrets/kafka-key" }}
{{- end }}
{{- dict "bootstrap_servers" .bootstrapServers "config" $config "config_files" $files | toJson }}
{{- end }}

{{/* Of a role. */}}
{{- define "compactor.config" -}}
{{- $values := .root.Values }}
{{- $http := dict "host" "0.0.0.0" "port" $values.port }}
{{- $ours := dict "http" $http "kafka" (include "compactor.kafkaSettings" $values.kafka | fromJson) }}
{{- if include "compactor.tlsSecret" .root }}
{{- $_ := set $http "tls_certificate_file" "secrets/tls-certificate" }}
{{- $_ = set $http "tls_key_file" "secrets/tls-key" }}
{{- end }}
{{- if $values.ca }}
{{- $_ := set $ours "ca_file" "secrets/ca" }}
{{- end }}
{{- if eq .role "processor" }}
{{- $budget := include "compactor.mebibytes" (list "processor.rocksdbMemory" $values.processor.rocksdbMemory) | mul 1048576 }}
{{- /* Kafka Streams changes the mode of its directory, which it may not do to a volume's root. */}}
{{- $_ := set $ours "processor" (dict "state_dir" "data/state" "rocksdb_memory_bytes" $budget) }}
{{- $tokens := list }}
{{- range $index, $token := include "compactor.tokens" .root | fromJsonArray }}
{{- $tokens = append $tokens (set (omit $token "secret") "token_file" (printf "secrets/token-%d" $index)) }}
{{- end }}
{{- if $tokens }}
{{- $_ = set $http "tokens" $tokens }}
{{- else }}
{{- $_ = set $http "allowed_hosts" (list (printf "%s.%s" (include "compactor.fullname" .root) .root.Release.Namespace)) }}
{{- end }}
{{- end }}
{{- $config := mergeOverwrite $ours (deepCopy $values.config) }}
{{- range $name, $_ := $values.apiKeys }}
{{- $_ := set (get $config.summarizers $name) "api_key_file" (print "secrets/api-key-" $name) }}
{{- end }}
{{- range $name, $_ := $values.upstreamKeys }}
{{- $_ := set (get $config.upstreams $name) "api_key_file" (print "secrets/upstream-key-" $name) }}
{{- end }}
{{- toYaml $config }}
{{- end }}

{{/* Of a role: the data of its ConfigMap. */}}
{{- define "compactor.configFiles" -}}
{{- include "compactor.check" .root }}
{{- set (deepCopy .root.Values.files) "compactor.yaml" (print (include "compactor.config" .) "\n") | toYaml }}
{{- end }}

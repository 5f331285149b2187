{{/* Refuses values that contradict each other or are unsafe. values.schema.json checks each value by itself. */}}
{{- define "compactor.check" -}}
{{- include "compactor.checkAccess" .Values }}
{{- include "compactor.checkKafka" .Values.kafka }}
{{- include "compactor.checkConfig" .Values }}
{{- include "compactor.checkPods" .Values }}
{{- include "compactor.checkMonitoring" .Values }}
{{- end }}

{{- define "compactor.checkAccess" -}}
{{- if not (or .auth.tokens .auth.generateToken .auth.allowAnonymous) }}
{{- fail "there is no token: set auth.tokens, or auth.allowAnonymous to let every caller use every session" }}
{{- end }}
{{- if and .auth.allowAnonymous .auth.tokens }}
{{- fail "auth.allowAnonymous contradicts auth.tokens" }}
{{- end }}
{{- if and .auth.allowAnonymous (or .ingress.enabled (ne .service.type "ClusterIP")) }}
{{- fail "auth.allowAnonymous would open every session to callers outside the cluster: use tokens, or no ingress and service.type ClusterIP" }}
{{- end }}
{{- if and .ingress.enabled (not .ingress.host) }}
{{- fail "ingress.enabled needs ingress.host" }}
{{- end }}
{{- if and .ingress.enabled (not .ingress.tlsSecret) (not .ingress.tlsElsewhere) }}
{{- fail "tokens would travel in clear text: set ingress.tlsSecret, or ingress.tlsElsewhere if TLS ends in another place" }}
{{- end }}
{{- end }}

{{- define "compactor.checkKafka" -}}
{{- if and (ne .sasl.mechanism "AWS_MSK_IAM") (ne (empty .sasl.mechanism) (empty .sasl.jaasConfig)) }}
{{- fail "kafka.sasl.mechanism and kafka.sasl.jaasConfig need each other" }}
{{- end }}
{{- if and .sasl.workerJaasConfig (not .sasl.jaasConfig) }}
{{- fail "kafka.sasl.workerJaasConfig needs kafka.sasl.mechanism and kafka.sasl.jaasConfig" }}
{{- end }}
{{- if and (has .sasl.mechanism (list "PLAIN" "OAUTHBEARER" "AWS_MSK_IAM")) (not .tls.enabled) }}
{{- fail (printf "kafka.sasl.mechanism %s sends its credentials in clear text: set kafka.tls.enabled" .sasl.mechanism) }}
{{- end }}
{{- if and (or .tls.ca .tls.certificate) (not .tls.enabled) }}
{{- fail "kafka.tls.ca and kafka.tls.certificate need kafka.tls.enabled" }}
{{- end }}
{{- if ne (empty .tls.certificate) (empty .tls.privateKey) }}
{{- fail "kafka.tls.certificate and kafka.tls.privateKey need each other" }}
{{- end }}
{{- range $name, $_ := .config }}
{{- if regexMatch "(sasl\\.jaas\\.config|\\.password|\\.secret|ssl\\.keystore\\.key)$" $name }}
{{- fail (printf "kafka.config would put %s in a ConfigMap: use kafka.sasl, kafka.tls, or secretRefs with KAFKA_%s" $name (replace "." "_" $name | upper)) }}
{{- end }}
{{- if has $name (list "bootstrap.servers" "security.protocol" "sasl.mechanism") }}
{{- fail (printf "kafka.config may not set %s: it follows from kafka.bootstrapServers, kafka.tls and kafka.sasl" $name) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "compactor.checkConfig" -}}
{{- $setBy := dict
  "role" "the two workloads"
  "kafka.bootstrap_servers" "kafka.bootstrapServers"
  "kafka.config" "kafka.config"
  "http.port" "port"
  "http.tokens" "auth.tokens"
  "http.tls_certificate_file" "tls.secret"
  "http.tls_key_file" "tls.secret"
  "processor.state_dir" "persistence"
  "processor.instance_id" "the pod's name"
  "processor.advertised_host" "the pod's name"
  "processor.rocksdb_memory_bytes" "processor.rocksdbMemory" }}
{{- $variables := concat (keys .env) (keys .secretRefs) }}
{{- range $setting, $source := $setBy }}
{{- $path := splitList "." $setting }}
{{- $section := eq (len $path) 1 | ternary $.config (get $.config (first $path) | default dict) }}
{{- if hasKey $section (last $path) }}
{{- fail (printf "config.%s is set by the chart, from %s" $setting $source) }}
{{- end }}
{{- $variable := print "COMPACTOR_" (replace "." "_" $setting | upper) }}
{{- if has $variable $variables }}
{{- fail (printf "%s would override what the chart sets from %s" $variable $source) }}
{{- end }}
{{- end }}
{{- range list "JAVA_OPTS" "POD_NAME" "ROCKSDB_SHAREDLIB_DIR" "COMPACTOR_CONFIG" }}
{{- if has . $variables }}
{{- fail (printf "the variable %s is set by the chart" .) }}
{{- end }}
{{- end }}
{{- if ne (len $variables) (len (uniq $variables)) }}
{{- fail "env and secretRefs name the same variable" }}
{{- end }}
{{- if hasKey .files "compactor.yaml" }}
{{- fail "files may not hold compactor.yaml, which is made from config" }}
{{- end }}
{{- range $name, $_ := .upstreamKeys }}
{{- $upstream := get ($.config.upstreams | default dict) $name }}
{{- if not $upstream }}
{{- fail (printf "upstreamKeys.%s names no upstream of config.upstreams" $name) }}
{{- end }}
{{- if or $upstream.api_key_env $upstream.api_key_file }}
{{- fail (printf "upstreamKeys.%s contradicts that upstream's api_key_env or api_key_file" $name) }}
{{- end }}
{{- end }}
{{- range $name, $_ := .apiKeys }}
{{- $summarizer := get ($.config.summarizers | default dict) $name }}
{{- if not $summarizer }}
{{- fail (printf "apiKeys.%s names no summarizer of config.summarizers" $name) }}
{{- end }}
{{- if or $summarizer.api_key_env $summarizer.api_key_file }}
{{- fail (printf "apiKeys.%s contradicts that summarizer's api_key_env or api_key_file" $name) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "compactor.checkPods" -}}
{{- range $role := list "processor" "worker" }}
{{- range (get $ $role).javaOptions }}
{{- if regexMatch "^-(Xmx|XX:MaxHeapSize|XX:MaxRAM)" . }}
{{- fail (printf "%s.javaOptions may not size the heap, which follows from %s.resources.limits.memory" $role $role) }}
{{- end }}
{{- end }}
{{- end }}
{{- $partitions := (.config.topics | default dict).partitions | default 12 | int }}
{{- if gt (.autoscaling.enabled | ternary .autoscaling.maxReplicas .worker.replicas | int) $partitions }}
{{- fail (printf "%s exceeds the %d partitions, so some workers would be idle" (.autoscaling.enabled | ternary "autoscaling.maxReplicas" "worker.replicas") $partitions) }}
{{- end }}
{{- end }}

{{- define "compactor.checkMonitoring" -}}
{{- if and (or .autoscaling.enabled .prometheusRule.enabled) (not .serviceMonitor.enabled) }}
{{- fail "autoscaling and prometheusRule read the series that serviceMonitor labels: set serviceMonitor.enabled" }}
{{- end }}
{{- if and .autoscaling.enabled (not .autoscaling.prometheusUrl) }}
{{- fail "autoscaling.enabled needs autoscaling.prometheusUrl" }}
{{- end }}
{{- if and .autoscaling.enabled (gt (int .autoscaling.minReplicas) (int .autoscaling.maxReplicas)) }}
{{- fail "autoscaling.minReplicas exceeds autoscaling.maxReplicas" }}
{{- end }}
{{- end }}

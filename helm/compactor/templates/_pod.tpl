{{/* Of a role: its pod template. */}}
{{- define "compactor.pod" -}}
{{- $values := .root.Values }}
{{- $pod := get $values .role }}
{{- $name := printf "%s-%s" (include "compactor.fullname" .root) .role }}
{{- $processor := eq .role "processor" }}
{{- $secrets := include "compactor.secretFiles" . | fromJson -}}
metadata:
  labels:
    {{- merge (include "compactor.labels" . | fromYaml) $pod.podLabels | toYaml | nindent 4 }}
  annotations:
    {{- merge (dict "checksum/config" (include "compactor.configFiles" . | sha256sum)) $pod.podAnnotations | toYaml | nindent 4 }}
spec:
  {{- include "compactor.podBasics" .root | nindent 2 }}
  terminationGracePeriodSeconds: {{ $pod.terminationGracePeriodSeconds }}
  {{- range $key := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- with get $pod $key }}
  {{- dict $key . | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- with $pod.topologySpreadConstraints }}
  topologySpreadConstraints:
    {{- range . }}
    {{- $selector := .labelSelector | default (dict "matchLabels" (include "compactor.selector" $ | fromYaml)) }}
    - {{ set (deepCopy .) "labelSelector" $selector | toYaml | nindent 6 | trim }}
    {{- end }}
  {{- end }}
  containers:
    - name: {{ .role }}
      {{- include "compactor.containerBasics" .root | nindent 6 }}
      workingDir: /var/lib/compactor
      args:
        - serve
        - --role={{ .role }}
        - --config=config/compactor.yaml
        {{- if $processor }}
        {{- /* A static member may return without a rebalance, so its address must outlast the pod, as its IP does not. */}}
        - --instance-id=$(POD_NAME)
        - --advertised-host=$(POD_NAME).{{ $name }}.{{ .root.Release.Namespace }}.svc
        {{- end }}
      env:
        {{- /* The JVM would remember a replaced peer's address for 30 seconds. */}}
        - name: JAVA_OPTS
          value: {{ concat (list (printf "-Xmx%sm" (include "compactor.heap" .)) "-Dsun.net.inetaddr.ttl=2" "-Dsun.net.inetaddr.negative.ttl=1") $pod.javaOptions | join " " | quote }}
        {{- if $processor }}
        - name: POD_NAME
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
        - name: ROCKSDB_SHAREDLIB_DIR
          value: native
        {{- end }}
        {{- if $values.extraJars }}
        - name: COMPACTOR_EXTRA_JARS
          value: extra-jars
        {{- end }}
        {{- range $variable, $value := $values.env }}
        - name: {{ $variable | quote }}
          value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
        {{- end }}
        {{- range $variable, $secret := $values.secretRefs }}
        - name: {{ $variable | quote }}
          valueFrom:
            secretKeyRef: {{ toJson $secret }}
        {{- end }}
      ports:
        - {name: http, containerPort: {{ $values.port }}}
      {{- range $probe, $path := dict "startup" "/healthz" "liveness" "/healthz" "readiness" "/readyz" }}
      {{ $probe }}Probe:
        {{- merge (dict "httpGet" (dict "path" $path "port" "http" "scheme" (include "compactor.scheme" $.root | upper))) (get $values.probes $probe) | toYaml | nindent 8 }}
      {{- end }}
      {{- if $processor }}
      {{- /* Requests keep coming until every node has dropped the pod from the Service. */}}
      lifecycle:
        preStop:
          exec: {command: [sleep, "5"]}
      {{- end }}
      resources:
        {{- toYaml $pod.resources | nindent 8 }}
      volumeMounts:
        - {name: config, mountPath: /var/lib/compactor/config, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        {{- if $secrets }}
        - {name: secrets, mountPath: /var/lib/compactor/secrets, readOnly: true}
        {{- end }}
        {{- if $processor }}
        - {name: data, mountPath: /var/lib/compactor/data}
        - {name: native, mountPath: /var/lib/compactor/native}
        {{- end }}
        {{- if $values.extraJars }}
        - {name: extra-jars, mountPath: /var/lib/compactor/extra-jars, readOnly: true}
        {{- end }}
        {{- with $values.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumes:
    - name: config
      configMap: {name: {{ $name }}}
    {{- /* The codecs unpack their libraries to tmp, and RocksDB its own to native. An emptyDir allows execution. */}}
    - name: tmp
      emptyDir: {sizeLimit: 256Mi}
    {{- with $secrets }}
    - name: secrets
      projected:
        defaultMode: 288 # 0440
        sources:
          {{- range $file, $secret := . }}
          - secret:
              name: {{ $secret.name | quote }}
              items:
                - {key: {{ $secret.key | quote }}, path: {{ $file | quote }}}
          {{- end }}
    {{- end }}
    {{- if $processor }}
    - name: native
      emptyDir: {sizeLimit: 64Mi}
    {{- if not $values.persistence.enabled }}
    - name: data
      emptyDir: {sizeLimit: {{ $values.persistence.size }}}
    {{- end }}
    {{- end }}
    {{- with $values.extraJars }}
    - name: extra-jars
      {{- toYaml . | nindent 6 }}
    {{- end }}
    {{- with $values.extraVolumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}

{{/* Service links are off because a Service named kafka would set KAFKA_PORT, which reads as a client property. */}}
{{- define "compactor.podBasics" -}}
serviceAccountName: {{ include "compactor.serviceAccount" . | quote }}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "compactor.containerBasics" -}}
image: {{ include "compactor.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
{{- end }}

{{/* Names and labels. A template "of a role" takes (dict "root" $ "role" NAME). */}}

{{- define "compactor.name" -}}
{{ .Values.nameOverride | default .Chart.Name }}
{{- end }}

{{/* Leaves room for "-processor" in a StatefulSet's name, which may have 52 characters. */}}
{{- define "compactor.fullname" -}}
{{- $name := include "compactor.name" . }}
{{- $full := .Values.fullnameOverride | default (contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name)) | replace "." "-" }}
{{- if gt (len $full) 42 }}
{{- printf "%s-%s" (trunc 35 $full | trimSuffix "-") (sha256sum $full | trunc 6) }}
{{- else }}
{{- $full }}
{{- end }}
{{- end }}

{{- define "compactor.releaseSelector" -}}
app.kubernetes.io/name: {{ include "compactor.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Of a role. */}}
{{- define "compactor.selector" -}}
{{ include "compactor.releaseSelector" .root }}
app.kubernetes.io/component: {{ .role }}
{{- end }}

{{/* Of a role. */}}
{{- define "compactor.labels" -}}
{{ include "compactor.selector" . }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .root.Chart.Name .root.Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Of a role: the metadata of an object that is named after it. Labels come last, so that a caller can add some. */}}
{{- define "compactor.metadata" -}}
name: {{ include "compactor.fullname" .root }}{{ if ne .role "api" }}-{{ .role }}{{ end }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "compactor.labels" . | nindent 2 }}
{{- end }}

{{- define "compactor.image" -}}
{{- with .Values.image }}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{- define "compactor.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (.Values.serviceAccount.create | ternary (include "compactor.fullname" .) "default") }}
{{- end }}

{{/* The PromQL matchers for this release's series, as the ServiceMonitor labels them. */}}
{{- define "compactor.series" -}}
job="{{ include "compactor.fullname" . }}", namespace="{{ .Release.Namespace }}"
{{- end }}

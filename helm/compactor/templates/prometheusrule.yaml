{{- if .Values.prometheusRule.enabled }}
{{- $group := (.Files.Get "files/alerts.yaml" | fromYaml).groups | first }}
{{- $rules := list }}
{{- $unknown := .Values.prometheusRule.disabled }}
{{- range $group.rules }}
{{- $unknown = without $unknown .alert }}
{{- if not (has .alert $.Values.prometheusRule.disabled) }}
{{- $rules = append $rules (set . "expr" (replace "job=\"compactor\"" (include "compactor.series" $) .expr)) }}
{{- end }}
{{- end }}
{{- with $unknown }}
{{- fail (printf "prometheusRule.disabled names no alert: %s" (join ", " .)) }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "compactor.metadata" (dict "root" . "role" "alerts") | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    {{- list (set $group "rules" $rules) | toYaml | nindent 4 }}
{{- end }}

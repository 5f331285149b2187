{{- if .Values.dashboard.enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "compactor.metadata" (dict "root" . "role" "dashboard") | nindent 2 }}
    {{- with .Values.dashboard.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
data:
  context-compactor.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}

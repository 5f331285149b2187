{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "compactor.metadata" (dict "root" . "role" "metrics") | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "compactor.releaseSelector" . | nindent 6 }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [processor, worker]}
  endpoints:
    - port: http
      path: /metrics
      {{- if include "compactor.tlsSecret" . }}
      scheme: https
      tlsConfig:
        serverName: {{ include "compactor.fullname" . }}.{{ .Release.Namespace }}.svc
        {{- with .Values.ca }}
        ca:
          secret: {{ toJson . }}
        {{- end }}
      {{- end }}
      interval: {{ .Values.serviceMonitor.interval }}
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "compactor.fullname" . }}}
{{- end }}

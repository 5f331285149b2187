{{- $worker := dict "root" . "role" "worker" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "compactor.metadata" $worker | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.worker.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "compactor.selector" $worker | nindent 6 }}
  template:
    {{- include "compactor.pod" $worker | nindent 4 }}

{{- if .Values.podDisruptionBudget.enabled }}
{{- range $name := list "processor" "worker" }}
{{- $role := dict "root" $ "role" $name }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "compactor.metadata" $role | nindent 2 }}
spec:
  maxUnavailable: {{ $.Values.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "compactor.selector" $role | nindent 6 }}
{{- end }}
{{- end }}

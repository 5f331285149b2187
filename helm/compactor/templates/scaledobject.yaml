{{- if .Values.autoscaling.enabled }}
{{- $scaling := .Values.autoscaling -}}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "compactor.metadata" (dict "root" . "role" "worker") | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "compactor.fullname" . }}-worker
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  triggers:
    {{- /* Consumer lag would mislead: it counts commit markers, and all that follows one slow call. */}}
    - type: prometheus
      metadata:
        serverAddress: {{ quote $scaling.prometheusUrl }}
        query: {{ printf "sum(compactor_pending_requests{%s})" (include "compactor.series" .) | quote }}
        threshold: {{ int $scaling.pendingPerWorker | quote }}
      {{- with $scaling.authenticationRef }}
        authModes: {{ quote .modes }}
      authenticationRef:
        name: {{ quote .name }}
      {{- end }}
{{- end }}

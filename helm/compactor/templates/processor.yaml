{{- $processor := dict "root" . "role" "processor" -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "compactor.metadata" $processor | nindent 2 }}
spec:
  replicas: {{ .Values.processor.replicas }}
  serviceName: {{ include "compactor.fullname" . }}-processor
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels:
      {{- include "compactor.selector" $processor | nindent 6 }}
  template:
    {{- include "compactor.pod" $processor | nindent 4 }}
  {{- if .Values.persistence.enabled }}
  {{- /* Nothing erases deleted sessions from a volume without a pod, and Kafka holds all that the volume does. */}}
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.persistence.size }}}
  {{- end }}

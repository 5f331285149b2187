apiVersion: v1
kind: Service
metadata:
  {{- include "compactor.metadata" (dict "root" . "role" "api") | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "compactor.selector" (dict "root" . "role" "processor") | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
{{- /* Peers and Prometheus reach each pod by these, also while it restores. */}}
{{- range $name := list "processor" "worker" }}
{{- $role := dict "root" $ "role" $name }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "compactor.metadata" $role | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "compactor.selector" $role | nindent 4 }}
  ports:
    - {name: http, port: {{ $.Values.port }}, targetPort: http}
{{- end }}

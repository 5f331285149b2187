{{- range $name := list "processor" "worker" }}
{{- $role := dict "root" $ "role" $name }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "compactor.metadata" $role | nindent 2 }}
data:
  {{- include "compactor.configFiles" $role | nindent 2 }}
{{- end }}

{{- if include "compactor.generatesToken" . }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace (print (include "compactor.fullname" .) "-token") -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "compactor.metadata" (dict "root" . "role" "token") | nindent 2 }}
data:
  token: {{ dig "data" "token" (randAlphaNum 40 | b64enc) $existing | quote }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $own := dict "podSelector" (dict "matchLabels" (include "compactor.releaseSelector" . | fromYaml)) -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "compactor.metadata" (dict "root" . "role" "api") | nindent 2 }}
spec:
  {{- toYaml $own | nindent 2 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports:
        - port: {{ .Values.port }}
      from:
        {{- prepend .Values.networkPolicy.from $own | toYaml | nindent 8 }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    - ports:
        - port: {{ $.Values.port }}
      to:
        {{- list $own | toYaml | nindent 8 }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

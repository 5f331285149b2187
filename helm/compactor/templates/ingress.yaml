{{- if .Values.ingress.enabled }}
{{- $ingress := .Values.ingress -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "compactor.metadata" (dict "root" . "role" "api") | nindent 2 }}
  {{- with $ingress.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          {{- $proxy := and .Values.config.upstreams (has "/v1" $ingress.paths) | empty | ternary list (list "/proxy") }}
          {{- range concat $ingress.paths $proxy | uniq }}
          - path: {{ quote . }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "compactor.fullname" $ }}
                port: {name: http}
          {{- end }}
{{- end }}

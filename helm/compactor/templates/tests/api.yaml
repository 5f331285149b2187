{{- $token := include "compactor.tokens" . | fromJsonArray | first -}}
apiVersion: v1
kind: Pod
metadata:
  {{- include "compactor.metadata" (dict "root" . "role" "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "compactor.podBasics" . | nindent 2 }}
  restartPolicy: Never
  activeDeadlineSeconds: 120
  containers:
    - name: test
      {{- include "compactor.containerBasics" . | nindent 6 }}
      command:
        - bash
        - -c
        - |
          {{- .Files.Get "files/test.sh" | nindent 10 }}
      env:
        - {name: API_HOST, value: {{ include "compactor.fullname" . }}}
        - {name: API_PORT, value: {{ quote .Values.service.port }}}
        {{- if include "compactor.tlsSecret" . }}
        - {name: API_TLS_NAME, value: {{ include "compactor.fullname" . }}.{{ .Release.Namespace }}.svc}
        {{- with .Values.ca }}
        - name: API_CA
          valueFrom:
            secretKeyRef: {{ toJson . }}
        {{- end }}
        {{- end }}
        {{- with $token }}
        - name: API_TOKEN
          valueFrom:
            secretKeyRef: {{ toJson .secret }}
        {{- end }}
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {memory: 32Mi}

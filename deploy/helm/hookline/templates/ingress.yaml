{{- $ingress := .Values.ingress }}
{{- if $ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "hookline.metadata" (dict "root" . "annotations" $ingress.annotations) | nindent 2 }}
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
    - host: {{ required "Set ingress.host." $ingress.host | quote }}
      http:
        # There is no rule for "/". A controller that took it as a prefix would expose /metrics and /health.
        paths:
          {{- range list "/api" "/console" }}
          - path: {{ . }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "hookline.fullname" $ | quote }}
                port: { name: http }
          {{- end }}
{{- end }}

apiVersion: v1
kind: Service
metadata:
  {{- include "hookline.metadata" (dict "root" . "annotations" .Values.service.annotations) | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "hookline.selectorLabels" . | nindent 4 }}
    hookline/serves-api: 'true'
  ports:
    - { name: http, port: {{ .Values.service.port }}, targetPort: http }

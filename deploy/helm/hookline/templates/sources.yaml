{{- with .Values.sourcesFile }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "hookline.metadata" (dict "root" $ "suffix" "sources") | nindent 2 }}
data:
  hookline.yaml: {{ toJson . }}
{{- end }}

{{- $dashboard := .Values.monitoring.dashboard }}
{{- if $dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "hookline.metadata" (dict "root" . "suffix" "dashboard" "labels" $dashboard.labels "annotations" $dashboard.annotations) | nindent 2 }}
data:
  hookline.json: |
    {{- include "hookline.monitoringFile" (dict "root" . "name" "dashboard.json") | trim | nindent 4 }}
{{- end }}

{{- if .Values.monitoring.alerts.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "hookline.metadata" (dict "root" . "labels" .Values.monitoring.alerts.labels) | nindent 2 }}
spec:
  {{- include "hookline.monitoringFile" (dict "root" . "name" "alerts.yml") | nindent 2 }}
{{- end }}

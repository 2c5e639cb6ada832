{{- $monitor := .Values.monitoring.podMonitor }}
{{- if $monitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "hookline.metadata" (dict "root" . "labels" $monitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "hookline.selectorLabels" . | nindent 6 }}
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: NotIn, values: [migrate] }
  podMetricsEndpoints:
    - port: http
      path: /metrics
      interval: {{ $monitor.interval }}
      # The alerts and the dashboard expect one job for each installation.
      relabelings:
        - action: replace
          targetLabel: job
          replacement: {{ include "hookline.job" . | quote }}
{{- end }}

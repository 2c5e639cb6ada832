{{- if .Values.disruptionBudget.enabled }}
{{- range $name := include "hookline.deployments" . | splitList " " }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "hookline.metadata" (dict "root" $ "suffix" $name) | nindent 2 }}
spec:
  maxUnavailable: {{ $.Values.disruptionBudget.maxUnavailable }}
  # Otherwise an outage of Kafka or Postgres would block every node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "hookline.selectorLabels" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $name }}
{{- end }}
{{- end }}

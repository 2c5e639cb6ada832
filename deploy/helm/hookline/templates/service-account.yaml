{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $metadata := include "hookline.metadata" (dict "root" . "annotations" .Values.serviceAccount.annotations) | fromYaml }}
  {{- set $metadata "name" (include "hookline.serviceAccountName" .) | toYaml | nindent 2 }}
automountServiceAccountToken: false
{{- end }}

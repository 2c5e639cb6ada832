{{- if .Values.migration.enabled }}
{{- /* On a first install this runs before the chart's other objects exist, so it may refer to none of them. */}}
{{- $secrets := pick .Values.secrets "DATABASE_URL" "HOOKLINE_ENCRYPTION_KEY" "HOOKLINE_OLD_ENCRYPTION_KEY" }}
{{- $pod := dict "root" . "overrides" dict "secrets" $secrets "own" dict }}
{{- /* A failed job stays, so that its log can be read. */}}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "hookline.metadata" (dict "root" . "suffix" "migrate" "annotations" $hook) | nindent 2 }}
spec:
  backoffLimit: 1
  activeDeadlineSeconds: {{ int .Values.migration.deadlineSeconds }}
  template:
    metadata:
      labels:
        {{- merge (dict "app.kubernetes.io/component" "migrate") (include "hookline.selectorLabels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.migration.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "hookline.podSpec" $pod | nindent 6 }}
      {{- if not .Values.serviceAccount.create }}
      serviceAccountName: {{ include "hookline.serviceAccountName" . | quote }}
      {{- end }}
      restartPolicy: Never
      containers:
        - {{ include "hookline.container" $pod | indent 10 | trim }}
          args: [migrate]
      volumes:
        {{- include "hookline.volumes" $pod | nindent 8 }}
{{- end }}

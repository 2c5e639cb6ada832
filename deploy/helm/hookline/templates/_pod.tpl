{{/* What the deployments' pods and the migration's share. Takes the root, and the `overrides` of one deployment. */}}
{{- define "hookline.podSpec" -}}
{{- $values := .root.Values -}}
# A Service named "hookline" or "kafka" would otherwise add variables such as HOOKLINE_PORT.
enableServiceLinks: false
# Hookline never calls Kubernetes. A cloud's workload identity mounts a token of its own.
automountServiceAccountToken: false
securityContext:
  {{- toYaml $values.podSecurityContext | nindent 2 }}
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with $values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- range $field := list "nodeSelector" "tolerations" "affinity" }}
{{- with get $.overrides $field | default (get $values $field) }}
{{ $field }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end -}}

{{/* Takes the root, `overrides`, `secrets` and `own` variables. It ends within the list of mounts. */}}
{{- define "hookline.container" -}}
{{- $values := .root.Values -}}
name: hookline
image: {{ include "hookline.image" .root | quote }}
imagePullPolicy: {{ $values.image.pullPolicy }}
securityContext:
  {{- toYaml $values.securityContext | nindent 2 }}
resources:
  {{- mergeOverwrite (deepCopy $values.resources) (.overrides.resources | default dict) | toYaml | nindent 2 }}
# `kubectl describe pod` then shows why Hookline would not start.
terminationMessagePolicy: FallbackToLogsOnError
env:
  {{- include "hookline.env" . | nindent 2 }}
volumeMounts:
  - { name: secrets, mountPath: /etc/hookline/secrets, readOnly: true }
  {{- with $values.extraVolumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}

{{/* Takes the root and the `secrets` to mount. */}}
{{- define "hookline.volumes" -}}
- name: secrets
  projected:
    # 0440: the pod's fsGroup reads them.
    defaultMode: 288
    sources:
      {{- range $name, $from := .secrets }}
      {{- $from = $from | default dict }}
      - secret:
          name: {{ $from.name | default $.root.Values.existingSecret | required (printf "Set existingSecret or secrets.%s.name." $name) | quote }}
          items:
            - { key: {{ $from.key | default $name | quote }}, path: {{ $name }} }
      {{- end }}
{{- with .root.Values.extraVolumes }}
{{ toYaml . }}
{{- end }}
{{- end -}}

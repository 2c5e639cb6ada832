{{/* Short enough to take a suffix such as "-dashboard" within 63 characters. */}}
{{- define "hookline.fullname" -}}
{{- $name := contains "hookline" .Release.Name | ternary .Release.Name (printf "%s-hookline" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "hookline.selectorLabels" -}}
app.kubernetes.io/name: hookline
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "hookline.labels" -}}
{{ include "hookline.selectorLabels" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* Takes the root, a suffix for the name, and any labels and annotations. */}}
{{- define "hookline.metadata" -}}
name: {{ list (include "hookline.fullname" .root) .suffix | compact | join "-" | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- merge (include "hookline.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 2 }}
{{- with .annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* The keys of `deployments` that the layout runs, separated by spaces. */}}
{{- define "hookline.deployments" -}}
{{- $split := "api ingest delivery retry" -}}
{{- get (dict "split" $split "combined" "all" "both" (print $split " all")) .Values.layout -}}
{{- end -}}

{{- define "hookline.serviceAccountName" -}}
{{- $account := .Values.serviceAccount -}}
{{- $account.name | default ($account.create | ternary (include "hookline.fullname" .) "default") -}}
{{- end -}}

{{- define "hookline.job" -}}
{{- .Values.monitoring.job | default (printf "hookline/%s/%s" .Release.Namespace .Release.Name) -}}
{{- end -}}

{{- define "hookline.image" -}}
{{- $image := .Values.image -}}
{{- if not (and $image.repository (or $image.tag $image.digest)) -}}
{{- fail "Set image.repository, and image.tag or image.digest. No image is published: docs/kubernetes.md says how to build one." -}}
{{- end -}}
{{- if regexMatch "[:@][^/]*$" $image.repository -}}
{{- fail "image.repository must not end in a tag or a digest. Put that in image.tag or image.digest." -}}
{{- end -}}
{{- $image.repository }}{{ with $image.tag }}:{{ . }}{{ end }}{{ with $image.digest }}@{{ . }}{{ end -}}
{{- end -}}

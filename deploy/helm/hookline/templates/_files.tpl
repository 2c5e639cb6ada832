{{/* The chart's files are symbolic links into monitoring/. A checkout without links has only their paths. */}}
{{- define "hookline.monitoringFile" -}}
{{- $text := .root.Files.Get (print "files/" .name) -}}
{{- if or (not $text) (hasPrefix "../" $text) -}}
{{- fail (printf "files/%s must be a symbolic link to monitoring/%s. Clone with `git clone -c core.symlinks=true`." .name .name) -}}
{{- end -}}
{{- $text -}}
{{- end -}}

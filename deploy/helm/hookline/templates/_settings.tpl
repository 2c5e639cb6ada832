{{/* Fails on settings that are missing, given twice, or given in the wrong place. */}}
{{- define "hookline.checkSettings" -}}
{{- $settings := .Values.settings -}}
{{- if not $settings.KAFKA_BROKERS -}}
{{- fail "Set settings.KAFKA_BROKERS." -}}
{{- end -}}
{{- $secretOnly := list "DATABASE_URL" "HOOKLINE_ADMIN_KEY" "HOOKLINE_ENCRYPTION_KEY" "HOOKLINE_OLD_ENCRYPTION_KEY" "HOOKLINE_OIDC_CLIENT_SECRET" "KAFKA_SASL_PASSWORD" "KAFKA_SSL_KEY_PASSWORD" "KAFKA_OAUTH_CLIENT_SECRET" "OTEL_EXPORTER_OTLP_HEADERS" "OTEL_EXPORTER_OTLP_TRACES_HEADERS" -}}
{{- range $name, $value := $settings -}}
{{- if or (has $name $secretOnly) (regexMatch "PRIVATE KEY-----|://[^/@ ]*:[^/@ ]+@" (toString $value)) -}}
{{- fail (printf "settings.%s would show a secret to anyone who can read a pod. Put it in a Secret, and list it under `secrets`." $name) -}}
{{- end -}}
{{- if hasKey $.Values.secrets $name -}}
{{- fail (printf "%s is under both `settings` and `secrets`. Keep one." $name) -}}
{{- end -}}
{{- end -}}
{{- $extra := list -}}
{{- range .Values.extraEnv -}}
{{- $extra = append $extra (trimSuffix "_FILE" .name) -}}
{{- end -}}
{{- range $name := list "DATABASE_URL" "HOOKLINE_ADMIN_KEY" "HOOKLINE_ENCRYPTION_KEY" -}}
{{- if not (or (hasKey $.Values.secrets $name) (has $name $extra)) -}}
{{- fail (printf "secrets.%s has no value, which removes it. Write `%s: {}`, or give it in extraEnv." $name $name) -}}
{{- end -}}
{{- end -}}
{{- if and .Values.sourcesFile $settings.HOOKLINE_CONFIG -}}
{{- fail "sourcesFile and settings.HOOKLINE_CONFIG both give the file of sources. Keep one." -}}
{{- end -}}
{{- end -}}

{{/* A setting's value as Hookline reads it. Go would print a million as 1e+06. */}}
{{- define "hookline.settingText" -}}
{{- if kindIs "slice" . -}}
{{- join "," . -}}
{{- else if kindIs "string" . -}}
{{- . -}}
{{- else if not (kindIs "invalid" .) -}}
{{- toJson . -}}
{{- end -}}
{{- end -}}

{{/* A container's `env`. Takes the root, the `secrets` to point at, and the chart's `own` variables. */}}
{{- define "hookline.env" -}}
{{- include "hookline.checkSettings" .root -}}
{{- $variables := deepCopy .own -}}
{{- range $name, $value := .root.Values.settings -}}
{{- with include "hookline.settingText" $value -}}
{{- $_ := set $variables $name . -}}
{{- end -}}
{{- end -}}
{{- range $name, $_ := .secrets -}}
{{- /* Some settings, such as HOOKLINE_CA_FILE, take a path already. */ -}}
{{- $_ := set $variables (print (trimSuffix "_FILE" $name) "_FILE") (print "/etc/hookline/secrets/" $name) -}}
{{- end -}}
{{- $env := list -}}
{{- range $name, $value := $variables -}}
{{- /* Kubernetes expands $(NAME) in a value, and reads $$ as $. */ -}}
{{- $env = append $env (dict "name" $name "value" (replace "$" "$$" $value)) -}}
{{- end -}}
{{- range .root.Values.extraEnv -}}
{{- if or (hasKey $variables .name) (hasKey $.secrets .name) -}}
{{- fail (printf "extraEnv sets %s, which the chart sets too. Keep one." .name) -}}
{{- end -}}
{{- end -}}
{{- concat $env .root.Values.extraEnv | toYaml -}}
{{- end -}}

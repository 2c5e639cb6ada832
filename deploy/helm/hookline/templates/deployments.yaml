{{- $own := dict "PORT" "3000" "HOOKLINE_AUTO_MIGRATE" (not .Values.migration.enabled | toString) }}
{{- $annotations := deepCopy .Values.podAnnotations }}
{{- if .Values.ingress.enabled }}
{{- $_ := set $own "HOOKLINE_PUBLIC_URL" (print "https://" .Values.ingress.host) }}
{{- end }}
{{- with .Values.sourcesFile }}
{{- $_ := set $own "HOOKLINE_CONFIG" "/etc/hookline/sources/hookline.yaml" }}
{{- /* The file is read only at start, so a change must replace the pods. */}}
{{- $_ := set $annotations "checksum/sources" (sha256sum .) }}
{{- end }}

{{- range $name := include "hookline.deployments" . | splitList " " }}
{{- $deployment := get $.Values.deployments $name }}
{{- $pod := dict "root" $ "overrides" $deployment "secrets" $.Values.secrets "own" $own }}
{{- $servesApi := has $name (list "api" "all") }}
{{- $pause := $servesApi | ternary (int $.Values.shutdown.pauseSeconds) 0 }}
{{- $selector := set (include "hookline.selectorLabels" $ | fromYaml) "app.kubernetes.io/component" $name }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "hookline.metadata" (dict "root" $ "suffix" $name "labels" $selector) | nindent 2 }}
spec:
  {{- if not (dig "autoscaling" "enabled" false $deployment) }}
  replicas: {{ $deployment.replicas }}
  {{- end }}
  # One pod at a time, and the old one stops only once the new one is ready.
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (dict "hookline/serves-api" (toString $servesApi)) $selector $.Values.podLabels | toYaml | nindent 8 }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "hookline.podSpec" $pod | nindent 6 }}
      serviceAccountName: {{ include "hookline.serviceAccountName" $ | quote }}
      terminationGracePeriodSeconds: {{ add $pause $.Values.shutdown.drainSeconds }}
      topologySpreadConstraints:
        {{- with $deployment.topologySpreadConstraints | default $.Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- toYaml $selector | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - {{ include "hookline.container" $pod | indent 10 | trim }}
            {{- if $.Values.sourcesFile }}
            - { name: sources, mountPath: /etc/hookline/sources, readOnly: true }
            {{- end }}
          args: [serve{{ if ne $name "all" }}, --roles, {{ $name }}{{ end }}]
          ports:
            - { name: http, containerPort: 3000 }
          {{- /*
          A process with every role is unready while Kafka is down, though it still stores events. So it must
          be ready once, to start, and from then on it stays in the Service for as long as it is live.
          */}}
          startupProbe:
            httpGet: { path: /health/{{ eq $name "all" | ternary "ready" "live" }}, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /health/{{ eq $name "all" | ternary "live" "ready" }}, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          livenessProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          {{- if $pause }}
          lifecycle:
            preStop:
              exec:
                command: [sleep, {{ quote $pause }}]
          {{- end }}
      volumes:
        {{- include "hookline.volumes" $pod | nindent 8 }}
        {{- if $.Values.sourcesFile }}
        - name: sources
          configMap:
            name: {{ include "hookline.fullname" $ }}-sources
        {{- end }}
{{- end }}

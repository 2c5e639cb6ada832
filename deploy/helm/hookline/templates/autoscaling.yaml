{{- $scaling := .Values.autoscaling }}
{{- $job := include "hookline.job" . }}
{{- /*
The delivery stage's consumer lag is of no use here, since a slow receiver adds to it. Under held_by="nothing"
are only the deliveries whose webhook is not paused, failing, slow or rate-limited.
*/}}
{{- $sourceLag := dict "name" "source-lag" "threshold" $scaling.sourceLagPerPod "gauge" (printf "hookline_consumer_lag_records{job=%q,stage=\"sources\"}" $job) }}
{{- $overdue := dict "name" "overdue" "threshold" $scaling.overdueSecondsPerPod "gauge" (printf "hookline_delivery_overdue_seconds{job=%q,held_by=\"nothing\"}" $job) }}
{{- $triggers := dict "ingest" (list $sourceLag) "delivery" (list $overdue) "all" (list $sourceLag $overdue) }}

{{- range $name := include "hookline.deployments" . | splitList " " }}
{{- $deployment := get $.Values.deployments $name }}
{{- if dig "autoscaling" "enabled" false $deployment }}
{{- if or (lt (int $deployment.replicas) 1) (gt (int $deployment.replicas) (int $deployment.autoscaling.maxReplicas)) }}
{{- fail (printf "deployments.%s.replicas must be from 1 to its autoscaling.maxReplicas." $name) }}
{{- end }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "hookline.metadata" (dict "root" $ "suffix" $name) | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "hookline.fullname" $ }}-{{ $name }}
  minReplicaCount: {{ $deployment.replicas }}
  maxReplicaCount: {{ $deployment.autoscaling.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      # KEDA's own name for it has a prefix, which could take it past 63 characters.
      name: {{ include "hookline.fullname" $ }}-{{ $name }}
      behavior:
        {{- toYaml $scaling.behavior | nindent 8 }}
  triggers:
    {{- range get $triggers $name }}
    - type: prometheus
      name: {{ .name }}
      metricType: AverageValue
      metadata:
        serverAddress: {{ required "Set autoscaling.prometheusUrl." $scaling.prometheusUrl | trimSuffix "/" | quote }}
        # The least of two minutes, since a receiver that starts to fail takes up to one to count as the cause.
        query: {{ printf "min_over_time(max(%s)[2m:15s])" .gauge | quote }}
        threshold: {{ toJson .threshold | quote }}
        # A missing gauge must not count as no lag.
        ignoreNullValues: 'false'
        {{- with $scaling.authModes }}
        authModes: {{ quote . }}
        {{- end }}
      {{- with $scaling.authenticationRef }}
      authenticationRef:
        name: {{ quote . }}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}

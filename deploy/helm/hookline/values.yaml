# docs/kubernetes.md is the guide to these values.

# No image is published. Build one from the Dockerfile, and give its repository and a tag or a digest.
image:
  repository: ''
  tag: ''
  digest: ''
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# The variables of docs/settings.md that hold no secret. KAFKA_BROKERS is required.
settings:
  # Use '::' in an IPv6 cluster.
  HOST: 0.0.0.0

# The Secret that `secrets` are read from. The chart makes none.
existingSecret: hookline

# Settings that are mounted as files. Each may give the `name` of another Secret, and a `key` other than its own name.
secrets:
  DATABASE_URL: {}
  HOOKLINE_ADMIN_KEY: {}
  HOOKLINE_ENCRYPTION_KEY: {}

# The text of hookline.yaml, as from `--set-file sourcesFile=hookline.yaml`. It is text, since Helm would read
# a tenant of 007 as a number.
sourcesFile: ''

# `split` runs a deployment for each role, and `combined` runs the deployment `all`. Go through `both` to change.
layout: split

# Each may also have its own resources, nodeSelector, tolerations, affinity and topologySpreadConstraints.
deployments:
  api:
    replicas: 2
  ingest:
    replicas: 2
    autoscaling: { enabled: false, maxReplicas: 4 }
  delivery:
    replicas: 2
    autoscaling: { enabled: false, maxReplicas: 6 }
  retry:
    replicas: 2
  all:
    replicas: 2
    autoscaling: { enabled: false, maxReplicas: 6 }

# For deployments whose autoscaling is enabled. It needs KEDA, and `replicas` becomes the minimum.
autoscaling:
  prometheusUrl: ''
  # A KEDA TriggerAuthentication, and its modes such as `bearer`, if Prometheus asks for credentials.
  authenticationRef: ''
  authModes: ''
  # One pod for each this many unread records on the source topics.
  sourceLagPerPod: 5000
  # One pod for each this many seconds that a delivery is late, while its webhook gives no reason to wait.
  overdueSecondsPerPod: 10
  # The autoscaler's `behavior`. Each change of size moves partitions, so it changes slowly.
  behavior:
    scaleUp:
      policies: [{ type: Pods, value: 2, periodSeconds: 120 }]
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{ type: Pods, value: 1, periodSeconds: 120 }]

# A process uses up to about one core. There is no CPU limit, since a throttled process can lose its partitions.
resources:
  requests: { cpu: 250m, memory: 512Mi }
  limits: { memory: 1Gi }

shutdown:
  # How long a pod with the API keeps serving after it is told to stop, while proxies take it off their lists.
  pauseSeconds: 10
  # Covers the longest timeout that a webhook may have. A pod exits as soon as its requests have ended.
  drainSeconds: 320

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# Runs `hookline migrate` before each install and upgrade. Without it, the first new pod migrates.
migration:
  enabled: true
  deadlineSeconds: 1800
  podAnnotations: {}

service:
  type: ClusterIP
  port: 80
  annotations: {}

# Exposes /api and /console, and sets HOOKLINE_PUBLIC_URL to https://<host> unless `settings` has it.
ingress:
  enabled: false
  host: ''
  className: ''
  tlsSecret: ''
  annotations: {}

serviceAccount:
  # If false, `name` is an account that exists already.
  create: true
  name: ''
  annotations: {}

monitoring:
  # The `job` of this release's metrics. It must start with "hookline". By default, hookline/<namespace>/<release>.
  job: ''
  # These two need the Prometheus Operator. Give them the labels that your Prometheus selects.
  podMonitor: { enabled: false, interval: 15s, labels: {} }
  alerts: { enabled: false, labels: {} }
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: { grafana_dashboard: '1' }
    annotations: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  seccompProfile: { type: RuntimeDefault }

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

fullnameOverride: ''
podLabels: {}
podAnnotations: {}
priorityClassName: ''
nodeSelector: {}
tolerations: []
affinity: {}
# By default, a deployment's pods prefer different nodes and zones.
topologySpreadConstraints: []

# The migration gets these too, so what they refer to must exist before the install.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

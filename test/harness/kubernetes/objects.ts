// The parts of Kubernetes' objects that the tests read.

export type Labels = Record<string, string>;

export interface Metadata {
  name: string;
  uid: string;
  labels: Labels;
  annotations?: Labels;
  deletionTimestamp?: string;
}

export interface Probe {
  httpGet: { path: string };
}

export interface Container {
  name: string;
  image: string;
  args: string[];
  env: { name: string; value: string }[];
  volumeMounts: { name: string; mountPath: string }[];
  startupProbe?: Probe;
  readinessProbe?: Probe;
  livenessProbe?: Probe;
  lifecycle?: { preStop: { exec: { command: string[] } } };
}

export interface Volume {
  name: string;
  configMap?: { name: string };
  projected?: {
    defaultMode: number;
    sources: { secret: { name: string; items: { key: string; path: string }[] } }[];
  };
}

export interface PodSpec {
  securityContext: { runAsUser: number; runAsGroup: number; fsGroup: number };
  enableServiceLinks: boolean;
  containers: [Container];
  volumes: Volume[];
}

export interface Pod {
  metadata: Metadata;
  spec: PodSpec;
}

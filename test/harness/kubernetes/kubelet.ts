import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { onCleanup } from '../cleanup.js';
import { temporaryDirectory } from '../servers.js';
import { type MountedFile, type RunningContainer, startContainer } from './container.js';
import type { ControlPlane } from './control-plane.js';
import type { Labels, Pod, Probe } from './objects.js';

const POLL_MS = 250;

export interface PodRun {
  pod: Pod;
  container: RunningContainer;
  state: 'starting' | 'ready' | 'terminating' | 'ended';
}

/** Stands in for the scheduler and a kubelet: it runs one namespace's pods, and reports on them. */
export class Kubelet {
  readonly runs: PodRun[] = [];
  /** What went wrong in running a pod, such as a volume whose source does not exist. */
  readonly failures: unknown[] = [];
  private readonly seen = new Map<string, Pod>();
  private readonly lives: Promise<unknown>[] = [];
  private readonly stopping = new AbortController();

  constructor(
    private readonly plane: ControlPlane,
    private readonly namespace: string,
    private readonly directory: string,
  ) {}

  ready(selector: Labels = {}): PodRun[] {
    const matches = ({ metadata }: Pod) =>
      Object.entries(selector).every(([label, value]) => metadata.labels[label] === value);
    return this.runs.filter(({ pod, state }) => state === 'ready' && matches(pod));
  }

  async watch(): Promise<void> {
    while (await this.nextTurn()) {
      for (const pod of await this.plane.list<Pod>(`${this.namespace}/pods`)) {
        const isNew = !this.seen.has(pod.metadata.uid);
        this.seen.set(pod.metadata.uid, pod);
        if (isNew) this.lives.push(this.run(pod).catch((error: unknown) => this.failures.push(error)));
      }
    }
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    for (const { container } of this.runs) container.child.kill('SIGKILL');
    await Promise.all(this.lives);
  }

  private nextTurn(): Promise<boolean> {
    return sleep(POLL_MS, true, { signal: this.stopping.signal }).catch(() => false);
  }

  private async run(pod: Pod): Promise<void> {
    const { name, uid } = pod.metadata;
    const path = `${this.namespace}/pods/${name}`;
    const [spec] = pod.spec.containers;
    const report = (phase: string, ready: string) =>
      this.plane.call('PATCH', `${path}/status`, {
        status: { phase, conditions: [{ type: 'Ready', status: ready, lastTransitionTime: new Date() }] },
      });
    // Only a pod on a node is given time to stop.
    await this.plane.call('POST', `${path}/binding`, { metadata: { name }, target: { name: 'test' } });
    const container = await startContainer(join(this.directory, uid), pod.spec, await this.filesOf(pod));
    const run: PodRun = { pod, container, state: 'starting' };
    this.runs.push(run);
    const isDeleted = () => this.seen.get(uid)!.metadata.deletionTimestamp !== undefined;

    while (container.exitCode === undefined && !isDeleted()) {
      const probes = [spec.startupProbe, spec.readinessProbe, spec.livenessProbe];
      if (run.state === 'starting' && (await passes(container, probes))) {
        run.state = 'ready';
        await report('Running', 'True');
      }
      if (!(await this.nextTurn())) return void container.child.kill('SIGKILL');
    }
    if (container.exitCode === undefined) {
      run.state = 'terminating';
      const [command, ...args] = spec.lifecycle?.preStop.exec.command ?? [];
      if (command) await execa(command, args);
      container.child.kill('SIGTERM');
    }
    const exitCode = await container.exited;
    await report(exitCode === 0 ? 'Succeeded' : 'Failed', 'False');
    if (isDeleted()) await this.plane.call('DELETE', `${path}?gracePeriodSeconds=0`);
    run.state = 'ended';
  }

  private async filesOf({ spec }: Pod): Promise<MountedFile[]> {
    const dataOf = async (path: string) =>
      (await this.plane.call<{ data: Labels }>('GET', `${this.namespace}/${path}`)).data;
    const files: MountedFile[] = [];
    for (const { name, mountPath } of spec.containers[0].volumeMounts) {
      const { configMap, projected } = spec.volumes.find((volume) => volume.name === name)!;
      for (const [key, text] of Object.entries(
        configMap ? await dataOf(`configmaps/${configMap.name}`) : {},
      )) {
        files.push({ path: join(mountPath, key), content: Buffer.from(text), mode: 0o644 });
      }
      for (const { secret } of projected?.sources ?? []) {
        const data = await dataOf(`secrets/${secret.name}`);
        for (const { key, path } of secret.items) {
          const content = Buffer.from(data[key]!, 'base64');
          files.push({ path: join(mountPath, path), content, mode: projected!.defaultMode });
        }
      }
    }
    return files;
  }
}

async function passes({ url }: RunningContainer, probes: (Probe | undefined)[]): Promise<boolean> {
  if (!url) return false;
  for (const probe of probes) {
    if (probe && !(await fetch(url + probe.httpGet.path, { method: 'HEAD' })).ok) return false;
  }
  return true;
}

/** `namespace` is the namespace's path in the core API. */
export async function startKubelet(plane: ControlPlane, namespace: string): Promise<Kubelet> {
  if (process.platform !== 'linux' || process.getuid?.() !== 0) {
    throw new Error('Running a pod in a read-only root of its own needs root on Linux.');
  }
  const kubelet = new Kubelet(plane, namespace, await temporaryDirectory());
  const watching = kubelet.watch().catch((error: unknown) => kubelet.failures.push(error));
  onCleanup(() => Promise.all([kubelet.stop(), watching]));
  return kubelet;
}

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { stringify } from 'yaml';
import { choosePort, ServerProcess } from '#local-stack';
import { issueCertificates } from '../certificates.js';
import { onCleanup } from '../cleanup.js';
import { eventually } from '../eventually.js';
import { temporaryDirectory } from '../servers.js';

const CONTROLLERS = 'deployment,replicaset,job,serviceaccount,disruption,garbagecollector';

/** A real API server, with its etcd and the controllers that make pods. It has no nodes. */
export class ControlPlane {
  constructor(
    readonly kubeconfig: string,
    private readonly url: string,
    private readonly token: string,
    private readonly ca: string,
  ) {}

  /** Throws unless the call succeeds. A PATCH is a JSON merge patch. */
  async call<T>(method: string, path: string, body?: object): Promise<T> {
    const headers = {
      authorization: `Bearer ${this.token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    };
    const request = https.request(this.url + path, { method, headers, ca: this.ca });
    const [response] = (await once(request.end(JSON.stringify(body)), 'response')) as [IncomingMessage];
    const answer = await text(response);
    if (response.statusCode! >= 300) throw new Error(`${method} ${path}: ${response.statusCode!} ${answer}`);
    return JSON.parse(answer) as T;
  }

  async list<T>(path: string): Promise<T[]> {
    return (await this.call<{ items: T[] }>('GET', path)).items;
  }
}

export async function startControlPlane(): Promise<ControlPlane> {
  const directory = await temporaryDirectory();
  const { ca, server, client: signer } = await issueCertificates('127.0.0.1');
  const etcd = `http://127.0.0.1:${await choosePort(directory, 'etcd')}`;
  const peer = `http://127.0.0.1:${await choosePort(directory, 'peer')}`;
  const port = await choosePort(directory, 'api');
  const [url, token] = [`https://127.0.0.1:${port}`, randomBytes(24).toString('hex')];
  const [tokens, kubeconfig] = [join(directory, 'tokens.csv'), join(directory, 'kubeconfig')];
  await writeFile(tokens, `${token},test,test,system:masters\n`);
  await writeFile(
    kubeconfig,
    stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster: { server: url, 'certificate-authority': ca.certFile } }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    }),
    { mode: 0o600 },
  );

  await startServer('etcd', 'ready to serve client requests', {
    'data-dir': join(directory, 'etcd'),
    'listen-client-urls': etcd,
    'advertise-client-urls': etcd,
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
  });
  await startServer('kube-apiserver', 'Serving securely', {
    'etcd-servers': etcd,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    // The usual one rejects a loopback address.
    'endpoint-reconciler-type': 'none',
    'secure-port': String(port),
    'tls-cert-file': server.certFile,
    'tls-private-key-file': server.keyFile,
    'token-auth-file': tokens,
    'authorization-mode': 'RBAC',
    'service-cluster-ip-range': '10.96.0.0/24',
    'service-account-issuer': url,
    'service-account-key-file': signer.certFile,
    'service-account-signing-key-file': signer.keyFile,
  });
  const plane = new ControlPlane(kubeconfig, url, token, ca.cert);
  await eventually(() => plane.call('GET', '/api/v1/namespaces/default'));
  await startServer('kube-controller-manager', '"Starting"', {
    kubeconfig,
    controllers: CONTROLLERS,
    'secure-port': '0',
    'leader-elect': 'false',
  });
  return plane;
}

async function startServer(command: string, readyLine: string, flags: Record<string, string>): Promise<void> {
  const server = new ServerProcess({
    name: command,
    directory: await temporaryDirectory(),
    command,
    args: Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
    readyLine,
    signalWhenOrphaned: 'KILL',
  });
  onCleanup(() => server.stop('SIGKILL'));
  await server.start();
}

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chmod, chown, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { inCheckout, textOf } from '../manual.js';
import type { PodSpec } from './objects.js';

export interface MountedFile {
  path: string;
  content: Buffer;
  mode: number;
}

const ENTRYPOINT = JSON.parse(/^ENTRYPOINT (.*)$/m.exec(textOf('Dockerfile'))![1]!) as string[];

/** What the Dockerfile copies into /app. */
const COPIED = [...textOf('Dockerfile').matchAll(/^COPY --from=build \/app\/(\S+)/gm)].map(
  ([, path]) => path!,
);

const NODE_FOLDER = dirname(process.execPath);

const SYSTEM = ['/usr', '/bin', '/lib', '/lib64', '/etc/hosts', '/etc/passwd', '/dev/null', NODE_FOLDER];

// Takes the new root, pairs of a source and its place in that root, "--" and the command.
const ENTER = `
set -e; root=$1; shift
mount --bind "$root" "$root"
while [ "$1" != -- ]; do
  mkdir -p "$(dirname "$root$2")"
  if [ -d "$1" ]; then mkdir -p "$root$2"; else touch "$root$2"; fi
  mount --bind -o ro "$1" "$root$2"
  shift 2
done
shift
mkdir -p "$root/proc" "$root/tmp"
mount -t proc -o ro proc "$root/proc"
mount -o remount,bind,ro "$root"
exec "$(command -v chroot)" "$root" "$@"`;

/**
 * A pod's container, without an image or an engine: the Dockerfile's files and entry point, run as the pod's
 * user, with no capabilities, in a root where nothing is writable. It needs root on Linux.
 */
export class RunningContainer {
  readonly log: string[] = [];
  readonly exited: Promise<number | null>;
  exitCode: number | null | undefined;

  constructor(readonly child: ChildProcess) {
    for (const input of [child.stdout!, child.stderr!]) {
      createInterface({ input }).on('line', (line) => this.log.push(line));
    }
    this.exited = once(child, 'close').then(([code]) => (this.exitCode = code as number | null));
  }

  get url(): string | undefined {
    const line = this.log.find((line) => line.includes('"msg":"listening"'));
    return line && (JSON.parse(line) as { url: string }).url;
  }
}

export async function startContainer(
  root: string,
  { containers: [container], securityContext: user, enableServiceLinks }: PodSpec,
  files: MountedFile[],
): Promise<RunningContainer> {
  await mkdir(root);
  for (const { path, content, mode } of files) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
    await chmod(join(root, path), mode);
    await chown(join(root, path), 0, user.fsGroup);
  }
  const mounts = [
    ...SYSTEM.filter((path) => existsSync(path)).flatMap((path) => [path, path]),
    ...COPIED.flatMap((path) => [inCheckout(path), `/app/${path}`]),
  ];
  const asUser = [
    ...['setpriv', `--reuid=${user.runAsUser}`, `--regid=${user.runAsGroup}`, `--groups=${user.fsGroup}`],
    ...['--no-new-privs', '--bounding-set=-all', '--pdeathsig=KILL', 'env', '--chdir=/app'],
  ];
  const env = {
    PATH: `${NODE_FOLDER}:/usr/sbin:/usr/bin:/sbin:/bin`,
    NODE_ENV: 'production',
    ...(enableServiceLinks && { HOOKLINE_PORT: 'tcp://127.0.0.1:80', KAFKA_PORT: 'tcp://127.0.0.1:9092' }),
    ...Object.fromEntries(container.env.map(({ name, value }) => [name, value.replaceAll('$$', '$')])),
    // All pods share this host's loopback.
    HOST: '127.0.0.1',
    PORT: '0',
  };
  const command = [...asUser, ...ENTRYPOINT, ...container.args];
  const args = ['--mount', 'sh', '-c', ENTER, 'sh', root, ...mounts, '--', ...command];
  return new RunningContainer(spawn('unshare', args, { env, stdio: ['ignore', 'pipe', 'pipe'] }));
}

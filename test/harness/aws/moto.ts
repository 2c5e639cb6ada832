// moto, an emulator of AWS. Only what its SQS, EventBridge and S3 need is installed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { pythonWith } from '#local-stack';
import { onCleanup } from '../cleanup.js';

/** It ends when its input closes, so that it cannot outlive the tests. */
const SERVE = `
import sys
from moto.server import ThreadedMotoServer
server = ThreadedMotoServer('127.0.0.1', 0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
`;

/** Gives its URL. */
export async function startMoto(): Promise<string> {
  const python = await pythonWith(fileURLToPath(new URL('requirements.txt', import.meta.url)));
  const child = spawn(python, ['-c', SERVE], { env: { AWS_EC2_METADATA_DISABLED: 'true' } });
  onCleanup(() => child.kill('SIGKILL'));
  let log = '';
  child.stderr.on('data', (chunk: Buffer) => (log = `${log}${chunk.toString()}`.slice(-4000)));
  const ended = once(child, 'close').then(() => Promise.reject(new Error(`moto ended: ${log}`)));
  const [port] = (await Promise.race([once(createInterface(child.stdout), 'line'), ended])) as string[];
  return `http://127.0.0.1:${port}`;
}

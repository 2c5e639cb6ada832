import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { choosePort, LOOPBACK } from './ports.js';
import { postgresPassword, postgresUrl } from './postgres.js';
import { remember } from './remember.js';

export type Service = 'kafka' | 'postgres';

interface Containers {
  brokers: string[];
  databaseUrl: string;
  stop: () => Promise<void>;
}

export async function dockerAnswers(): Promise<boolean> {
  const succeeds = async (...args: string[]): Promise<boolean> =>
    !(await execa('docker', args, { reject: false, timeout: 10_000 })).failed;
  return (await succeeds('compose', 'version')) && succeeds('info');
}

export function hasContainers(directory: string): boolean {
  return existsSync(projectFile(directory));
}

/** Starts services from the compose file, in a project that belongs to `directory`. */
export async function startContainers(
  directory: string,
  services: Service[],
  temporary: boolean,
): Promise<Containers> {
  const project = await remember(projectFile(directory), () => `hookline-${randomBytes(4).toString('hex')}`);
  const compose = async (args: string[], env: Record<string, string> = {}): Promise<void> => {
    await execa('docker', ['compose', '--file', composeFile(), '--project-name', project, ...args], { env });
  };
  const stop = (): Promise<void> => compose(temporary ? ['down', '--volumes'] : ['down']);

  // Containers outlive a killed parent, and would still hold the ports.
  await compose(['down']);
  const kafkaPort = await choosePort(directory, 'kafka');
  const postgresPort = await choosePort(directory, 'postgres');
  const password = await postgresPassword(directory);
  try {
    await compose(['up', '--wait', ...services], {
      KAFKA_PORT: String(kafkaPort),
      POSTGRES_PORT: String(postgresPort),
      POSTGRES_PASSWORD: password,
    });
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    brokers: [`${LOOPBACK}:${kafkaPort}`],
    databaseUrl: postgresUrl(password, postgresPort, 'hookline'),
    stop,
  };
}

function projectFile(directory: string): string {
  return join(directory, 'compose-project');
}

/** Searches upwards, because the compiled file lies deeper than its source. */
function composeFile(folder = dirname(fileURLToPath(import.meta.url))): string {
  const file = join(folder, 'docker-compose.yml');
  if (existsSync(file)) return file;
  if (folder === dirname(folder)) throw new Error("Hookline's docker-compose.yml is missing");
  return composeFile(dirname(folder));
}

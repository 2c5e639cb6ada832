import { existsSync } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { findPython } from './find-python.js';
import { settleAll } from './settle-all.js';
import { findUnpacked, unpackProgram } from './unpack-program.js';
import { keepRabbitMq } from './unpack-rabbitmq.js';
import { withUserLock } from './user-cache.js';

const DEBIAN_POSTGRES = '/usr/lib/postgresql';
const DEBIAN_RABBITMQ = '/usr/lib/rabbitmq/bin/rabbitmq-server';
const OLDEST_JAVA = 17;

const PROGRAMS = {
  java: { title: `Java ${OLDEST_JAVA}+`, apt: 'default-jre-headless', brew: 'openjdk', find: findJava },
  python: { title: 'Python 3.11+ with venv', apt: 'python3-venv', brew: 'python', find: findPython },
  go: { title: 'Go', apt: 'golang-go', brew: 'go', find: () => onPath('go') },
  maven: { title: 'Maven', apt: 'maven', brew: 'maven', find: () => onPath('mvn') },
  postgres: { title: 'Postgres', apt: 'postgresql', brew: 'postgresql', find: findPostgres },
  chromium: { title: 'Chromium', apt: 'chromium', brew: 'chromium', find: () => onPath('chromium') },
  firefox: { title: 'Firefox', apt: 'firefox-esr', brew: 'firefox', find: findFirefox },
  curl: { title: 'curl', apt: 'curl', brew: 'curl', find: () => onPath('curl') },
  git: { title: 'Git', apt: 'git', brew: 'git', find: () => onPath('git') },
  kcat: { title: 'kcat', apt: 'kcat', brew: 'kcat', find: () => onPath('kcat') },
  promtool: {
    title: 'promtool',
    apt: 'prometheus',
    brew: 'prometheus',
    find: () => findAnywhere('promtool'),
  },
  pgbouncer: {
    title: 'PgBouncer',
    apt: 'pgbouncer',
    brew: 'pgbouncer',
    find: () => findAnywhere('pgbouncer'),
  },
  rabbitmq: { title: 'RabbitMQ', apt: 'rabbitmq-server', brew: 'rabbitmq', find: findRabbitMq },
};

export type Program = keyof typeof PROGRAMS;

/** Installing their packages would start a server that nobody asked for. */
const ONLY_UNPACKED: Program[] = ['promtool', 'pgbouncer', 'rabbitmq'];

export async function missingPrograms(programs: Program[]): Promise<Program[]> {
  const paths = await Promise.all(programs.map((program) => PROGRAMS[program].find()));
  return programs.filter((_, index) => paths[index] === undefined);
}

/** On Debian, unpacks what is missing, or installs it as root. Otherwise it throws with the command to run. */
export async function requirePrograms(programs: Program[]): Promise<void> {
  const missing = await missingPrograms(programs);
  if (missing.length === 0) return;
  const toInstall = missing.filter((program) => !ONLY_UNPACKED.includes(program));
  if ((toInstall.length > 0 && process.getuid?.() !== 0) || !(await onPath('apt-get'))) {
    throw new Error(`Not found: ${titles(missing)}. To install:\n\n  ${installCommand(missing)}\n`);
  }
  console.error(`Not found: ${titles(missing)}. Installing with apt-get.`);
  await settleAll([
    ...missing.filter((program) => ONLY_UNPACKED.includes(program)).map(unpackOnce),
    ...(toInstall.length > 0 ? [withUserLock('apt', () => installDebianPackages(toInstall))] : []),
  ]);
  const stillMissing = await missingPrograms(missing);
  if (stillMissing.length > 0) {
    throw new Error(`apt-get did not provide ${titles(stillMissing)}. Install it and put it on the PATH.`);
  }
}

/** The path of a program's executable, installing it first if need be. */
export async function pathOf(program: Program): Promise<string> {
  const path = await PROGRAMS[program].find();
  if (path) return path;
  await requirePrograms([program]);
  return pathOf(program);
}

/** Unpacking leaves the system's apt alone, so it waits for no installation. */
function unpackOnce(program: Program): Promise<void> {
  return withUserLock(`unpack-${program}`, async () => {
    if (await PROGRAMS[program].find()) return;
    await unpackProgram(PROGRAMS[program].apt, program, program === 'rabbitmq' ? keepRabbitMq : undefined);
  });
}

async function installDebianPackages(programs: Program[]): Promise<void> {
  const run = execa({ env: { DEBIAN_FRONTEND: 'noninteractive' }, stdin: 'ignore' });
  // Another process may have fetched some while this one waited for the lock.
  const packages = (await missingPrograms(programs)).map((program) => PROGRAMS[program].apt);
  if (packages.length === 0) return;
  // One unreachable source fails the update, though the others may have all that is needed.
  await run('apt-get', ['update'], { reject: false });
  await run('apt-get', ['install', '--yes', '--no-install-recommends', ...packages]);
}

function installCommand(programs: Program[]): string {
  const manager = process.platform === 'darwin' ? 'brew' : 'apt';
  const packages = programs.map((program) => PROGRAMS[program][manager]).join(' ');
  return manager === 'brew' ? `brew install ${packages}` : `sudo apt-get install ${packages}`;
}

function titles(programs: Program[]): string {
  return programs.map((program) => PROGRAMS[program].title).join(', ');
}

async function onPath(command: string): Promise<string | undefined> {
  return (await which(command, { nothrow: true })) ?? undefined;
}

async function findJava(): Promise<string | undefined> {
  const { JAVA_HOME } = process.env;
  const candidates = [
    ...(JAVA_HOME ? [join(JAVA_HOME, 'bin', 'java')] : []),
    ...((await which('java', { nothrow: true, all: true })) ?? []),
    // Homebrew keeps its Java off the PATH.
    '/opt/homebrew/opt/openjdk/bin/java',
    '/usr/local/opt/openjdk/bin/java',
  ];
  for (const java of candidates.filter((path) => existsSync(path))) {
    const { stderr } = await execa(java, ['-version'], { reject: false });
    if (Number(/version "(\d+)/.exec(stderr)?.[1]) >= OLDEST_JAVA) return java;
  }
  return undefined;
}

async function findFirefox(): Promise<string | undefined> {
  return (await onPath('firefox-esr')) ?? onPath('firefox');
}

async function findAnywhere(command: string): Promise<string | undefined> {
  return (await onPath(command)) ?? findUnpacked(command);
}

async function findRabbitMq(): Promise<string | undefined> {
  // The one that Debian puts on the PATH runs only as the system's service.
  if (existsSync(DEBIAN_RABBITMQ)) return DEBIAN_RABBITMQ;
  return (await onPath('rabbitmq-server')) ?? findUnpacked('rabbitmq');
}

async function findPostgres(): Promise<string | undefined> {
  const initdb = await onPath('initdb');
  const versions = existsSync(DEBIAN_POSTGRES) ? await readdir(DEBIAN_POSTGRES) : [];
  const folders = [
    ...(initdb ? [dirname(await realpath(initdb))] : []),
    ...versions.sort((a, b) => Number(b) - Number(a)).map((version) => join(DEBIAN_POSTGRES, version, 'bin')),
  ];
  // A folder may hold the client programs alone.
  return folders.map((folder) => join(folder, 'postgres')).find((path) => existsSync(path));
}

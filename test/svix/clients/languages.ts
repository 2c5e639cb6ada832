// The tests are written once, with the types of the 2.x client for JavaScript. Every other client is put behind them.
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { Svix as Svix1 } from 'svix';
import { Svix } from 'svix-2';
import { pathOf, pythonWith } from '#local-stack';
import { onCleanup, temporaryDirectory } from '../../harness/index.js';

/** Gives a client that calls with this key. */
export type Connect = (key: string) => Svix;
export type Language = (serverUrl: string) => Connect | Promise<Connect>;

interface Call {
  key: string;
  /** Such as `['endpoint', 'create']`. */
  path: string[];
  args: unknown[];
}

type Perform = (call: Call) => Promise<unknown>;

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export const javaScript2: Language = (serverUrl) => (key) => new Svix(key, { serverUrl });

export const javaScript1: Language = (serverUrl) =>
  connectTo(
    inFirstGeneration(({ key, path: [group, method], args }) => {
      type Groups = Record<string, Record<string, (...args: unknown[]) => Promise<unknown>>>;
      return (new Svix1(key, { serverUrl }) as unknown as Groups)[group!]![method!]!(...args);
    }),
  );

let pythonPath: Promise<string> | undefined;

export const installPython = () => (pythonPath ??= pythonWith(here('python/requirements.txt')));

export const python: Language = async (serverUrl) =>
  connectTo(startDriver(await installPython(), ['-I', here('python/driver.py'), serverUrl]));

export const go: Language = async (serverUrl) => {
  const driver = join(await temporaryDirectory(), 'driver');
  const env = { GOTOOLCHAIN: 'local', GOWORK: 'off', CGO_ENABLED: '0' };
  await execa(await pathOf('go'), ['build', '-buildvcs=false', '-o', driver], { cwd: here('go'), env });
  return connectTo(inFirstGeneration(startDriver(driver, [serverUrl])));
};

function connectTo(perform: Perform): Connect {
  const at = (key: string, path: string[]): unknown =>
    new Proxy(() => undefined, {
      // With a `then`, it would pass for a promise.
      get: (_, name) => (typeof name === 'string' && name !== 'then' ? at(key, [...path, name]) : undefined),
      apply: (_, __, args: unknown[]) => perform({ key, path, args }),
    });
  return (key) => at(key, []) as Svix;
}

/** A driver takes each call as a line of JSON, and prints what the client made of the response. */
function startDriver(program: string, args: string[]): Perform {
  // No variable is passed on, so no proxy comes between.
  const driver = execa(program, args, { extendEnv: false, stderr: 'inherit', buffer: false, reject: false });
  const lines = createInterface(driver.stdout)[Symbol.asyncIterator]();
  onCleanup(() => driver.kill());
  return async (call) => {
    driver.stdin.write(`${JSON.stringify(call)}\n`);
    const line = await lines.next();
    if (line.done) throw new Error(`${program} has ended`);
    const { result, error } = JSON.parse(line.value, reviveTime) as { result?: unknown; error?: object };
    if (error) throw Object.assign(new Error(JSON.stringify(error)), error);
    return result;
  };
}

function reviveTime(name: string, value: unknown): unknown {
  return typeof value === 'string' && /^timestamp$|At$/.test(name) ? new Date(value) : value;
}

/** Calls a 1.x client by the names that it has for methods and for an endpoint's event types. */
function inFirstGeneration(perform: Perform): Perform {
  return async ({ key, path, args }) => {
    const method = path
      .join('.')
      .replace('upsert', 'update')
      .replace('setHeaders', 'updateHeaders')
      .replace('transformation.get', 'transformationGet')
      .replace('transformation.patch', 'patchTransformation');
    if (path[0] !== 'endpoint') return perform({ key, path: method.split('.'), args });
    const oldArgs = args.map((arg) => renamed(arg, 'eventTypes', 'filterTypes'));
    return renamed(
      await perform({ key, path: method.split('.'), args: oldArgs }),
      'filterTypes',
      'eventTypes',
    );
  };
}

function renamed(value: unknown, from: string, to: string): unknown {
  if (typeof value !== 'object' || value === null || !(from in value)) return value;
  const { [from]: moved, ...others } = value as Record<string, unknown>;
  return { ...others, [to]: moved };
}

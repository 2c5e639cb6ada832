import { once } from 'node:events';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import pg from 'pg';
import { type LocalStack, startLocalStack } from '#local-stack';

let directory: string;
let stacks: LocalStack[];

beforeEach(async () => {
  // Private, like a home folder, and with a name that needs quoting.
  directory = await mkdtemp(join(tmpdir(), 'hookline stack é-'));
  stacks = [];
});

afterEach(async () => {
  for (const stack of stacks) await stack.stop();
  await rm(directory, { recursive: true });
});

async function start(env = {}) {
  const stack = await startLocalStack({ directory, env, temporary: true });
  stacks.push(stack);
  return stack;
}

async function query(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query<object>(sql).finally(() => client.end())).rows;
}

async function listens(address: string) {
  const socket = connect(Number(address.split(':')[1]), '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

test('starts no server that the environment names', async () => {
  const stack = await start({ KAFKA_BROKERS: 'a:1, b:2', DATABASE_URL: 'postgres://given' });

  expect(stack).toMatchObject({ brokers: ['a:1', 'b:2'], databaseUrl: 'postgres://given' });
  await stack.stop();
  expect(await readdir(directory)).toEqual([]);
});

test('refuses a directory that is in use, and leaves its user running', async () => {
  const { databaseUrl } = await start({ KAFKA_BROKERS: 'unused:1' });

  await expect(start()).rejects.toThrow('is in use by another Hookline');
  expect(await query(databaseUrl, 'SHOW fsync')).toEqual([{ fsync: 'on' }]);
});

test('comes back with its data and ports after its parent is killed, and leaves nothing running', async () => {
  const script = `
    const { startLocalStack } = await import('#local-stack');
    console.log(JSON.stringify(await startLocalStack({ directory: process.argv[1], env: {} })));
    process.stdin.resume();`;
  const parent = execa(process.execPath, ['--input-type=module', '--eval', script, directory], {
    reject: false,
    stderr: 'inherit',
  });
  let first: Omit<LocalStack, 'stop'>;
  try {
    first = JSON.parse(String(await once(parent.stdout, 'data'))) as typeof first;
    await query(first.databaseUrl, 'CREATE TABLE kept AS SELECT 1 AS n');
  } finally {
    parent.kill('SIGKILL');
  }

  const second = await start();
  expect(second).toMatchObject(first);
  expect(await query(second.databaseUrl, 'SELECT n FROM kept')).toEqual([{ n: 1 }]);

  await second.stop();
  for (const address of [...second.brokers, new URL(second.databaseUrl).host]) {
    expect(await listens(address)).toBe(false);
  }
});

import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { installHookline, runCommand, temporaryDirectory } from '../harness/index.js';

test.concurrent('migrate needs only the database and its key, and says what it applied', async () => {
  const hookline = await installHookline();
  const { DATABASE_URL, HOOKLINE_ENCRYPTION_KEY } = hookline.settings;
  const DATABASE_URL_FILE = join(await temporaryDirectory(), 'url');
  await writeFile(DATABASE_URL_FILE, `${DATABASE_URL!}\n`);
  const env = { DATABASE_URL_FILE, HOOKLINE_ENCRYPTION_KEY, PORT: 'not its concern' };

  const first = await runCommand(['migrate'], env);

  const applied = await hookline.sql<{ name: string }>('SELECT name FROM migrations ORDER BY id');
  expect(applied).not.toEqual([]);
  expect(first).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining(applied.map(({ name }) => `Applied ${name}.`).join('\n')),
  });
  expect(await runCommand(['migrate'], env)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/^No migration was pending.\nThe database's schema is at version \d+.$/),
  });
  expect(await runCommand(['migrate'], { ...env, HOOKLINE_ENCRYPTION_KEY: 'k'.repeat(32) })).toMatchObject({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringContaining('HOOKLINE_ENCRYPTION_KEY'),
  });
});

test.concurrent('migrate names the settings that it lacks, and no others', async () => {
  const { exitCode, stderr } = await runCommand(['migrate'], {});

  expect(exitCode).toBe(1);
  expect(stderr.match(/\b[A-Z]+_[A-Z_]+/g)).toEqual(['DATABASE_URL', 'HOOKLINE_ENCRYPTION_KEY']);
});

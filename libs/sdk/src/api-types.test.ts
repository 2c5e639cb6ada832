import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';

test('the types are those of docs/openapi.json; if not, run `npm run openapi:types`', () => {
  const { status, stderr } = spawnSync('npm', ['run', '--silent', 'openapi:types', '--', '--check'], {
    cwd: fileURLToPath(new URL('../../..', import.meta.url)),
    encoding: 'utf8',
  });

  expect({ status, stderr }).toMatchObject({ status: 0 });
});

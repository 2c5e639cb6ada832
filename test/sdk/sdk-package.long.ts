import { mkdir, readdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { temporaryDirectory } from '../harness/index.js';
import { inCheckout } from '../harness/manual.js';

const ALONE = ['', '/kafka', '/outbox', '/verify', '/express', '/fetch', '/inbox'];
const WITH_NEST = ['/nest', '/nest-receiver'];
let project: string;

const run = (program: string, ...args: string[]) => execa(program, args, { cwd: project });

beforeAll(async () => {
  project = await temporaryDirectory();
  await run('npm', 'pack', inCheckout('libs/sdk'));
  const [tarball] = await readdir(project);
  await writeFile(join(project, 'package.json'), '{}');
  await run('npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', `./${tarball!}`);
}, 240_000);

async function expectToLoad(entryPoints: string[]) {
  const script = `
    for (const name of ${JSON.stringify(entryPoints.map((path) => `@hookline/sdk${path}`))}) {
      const required = require(name);
      import(name).then((imported) => console.log(Object.keys(required).some((key) => imported[key])));
    }`;
  const { stdout } = await run(process.execPath, '-e', script);
  expect(stdout.split('\n')).toEqual(entryPoints.map(() => 'true'));
}

async function borrow(name: string) {
  await mkdir(join(project, 'node_modules', name, '..'), { recursive: true });
  await symlink(inCheckout(`node_modules/${name}`), join(project, 'node_modules', name));
}

test('it installs no server package, and loads by import and by require, with Nest only for Nest', async () => {
  const installed = await readdir(join(project, 'node_modules'));
  expect(installed.filter((name) => /nest|kafka|^pg|typeorm|express/.test(name))).toEqual([]);
  await expectToLoad(ALONE);
  await Promise.all(['@nestjs/common', 'rxjs'].map(borrow));
  await expectToLoad(WITH_NEST);
});

test('its types hold in ES modules and in CommonJS', async () => {
  const source = `
    import { HttpPublisher } from '@hookline/sdk';
    ${ALONE.map((path, n) => `export * as entry${n} from '@hookline/sdk${path}';`).join('\n')}
    const publisher = new HttpPublisher<{ paid: { total: bigint }; noted: string }>({ url: '', key: '' });
    publisher.publish({ type: 'paid', data: { total: 1n } });
    // @ts-expect-error The data is another type's.
    publisher.publish({ type: 'paid', data: 'text' });
    // @ts-expect-error There is no such type.
    publisher.publish({ type: 'lost', data: 'text' });`;
  const files = ['user.mts', 'user.cts'];
  await Promise.all(files.map((file) => writeFile(join(project, file), source)));
  await borrow('@types/node');
  const options = [
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    '--types',
    'node',
    '--skipDefaultLibCheck',
  ];
  const { stdout } = await run(
    process.execPath,
    inCheckout('node_modules/typescript/bin/tsc'),
    ...options,
    ...files,
  );
  expect(stdout).toBe('');
});

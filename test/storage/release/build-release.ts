import { mkdir, readdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Options, transformFile } from '@swc/core';
import { execa } from 'execa';
import { pathOf } from '#local-stack';
import { temporaryDirectory } from '../../harness/index.js';

/** Version 0.1.0. */
const RELEASE = 'fcecfb0';
const REPOSITORY = fileURLToPath(new URL('../../..', import.meta.url));
const SERVER_SOURCE = /^(apps\/(?!console)|libs\/)[^/]+\/src\/.*(?<!\.test|\.d)\.ts$/;

const COMPILER: Options = {
  swcrc: false,
  module: { type: 'es6' },
  jsc: {
    target: 'es2023',
    parser: { syntax: 'typescript', decorators: true },
    transform: { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: true },
  },
};

/**
 * Compiles the release from the repository's history, and gives the path of its `hookline` command. It uses the
 * present `node_modules`, so a package that the release loads must stay among the development dependencies.
 */
export async function buildRelease(): Promise<string> {
  const folder = await temporaryDirectory();
  const archive = join(folder, 'release.tar');
  await execa(
    await pathOf('git'),
    ['archive', '--output', archive, RELEASE, 'apps', 'libs', 'package.json'],
    {
      cwd: REPOSITORY,
    },
  );
  await execa('tar', ['-xf', archive], { cwd: folder });

  const sources = (await readdir(folder, { recursive: true })).filter((path) => SERVER_SOURCE.test(path));
  await Promise.all(
    sources.map(async (source) => {
      const output = join(folder, 'dist', source.replace(/ts$/, 'js'));
      await mkdir(dirname(output), { recursive: true });
      await writeFile(output, (await transformFile(join(folder, source), COMPILER)).code);
    }),
  );
  // The API does not start without a console, and any build of it will do.
  for (const path of ['node_modules', 'dist/apps/console']) {
    await symlink(join(REPOSITORY, path), join(folder, path));
  }
  return join(folder, 'dist/apps/cli/src/main.js');
}

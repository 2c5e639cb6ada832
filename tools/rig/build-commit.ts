import { mkdir, readdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Options, transformFile } from '@swc/core';
import { execa } from 'execa';
import { pathOf } from '#local-stack';

/** The tests and the benchmark both run in the project's root. */
const REPOSITORY = process.cwd();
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
 * Compiles a commit's server into an empty folder, and gives the path of its `hookline` command. It uses the
 * present `node_modules`, so a package that the release loads must stay among the development dependencies.
 */
export async function buildCommit(commit: string, folder: string): Promise<string> {
  const archive = join(folder, 'commit.tar');
  await execa(await pathOf('git'), ['archive', '--output', archive, commit, 'apps', 'libs', 'package.json'], {
    cwd: REPOSITORY,
  });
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

// This runs before any package is installed, so it and its imports use only Node's own modules.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { withSetupLock } from './setup-lock.js';

export const CLI = 'dist/apps/cli/src/main.js';

const INSTALLED = 'node_modules/.package-lock.json';
const BUILD_STAMP = 'dist/.built-from';
const SOURCE_FOLDERS = ['apps', 'libs', 'tools', 'examples'];
const BUILD_SETTINGS = ['package-lock.json', 'nest-cli.json', 'tsconfig.json', 'tsconfig.build.json'];
/** The console shows this page's snippets. */
const SNIPPETS = 'docs/receiving.md';

/**
 * Moves to the project's root, then installs packages and builds, each only if it is out of date.
 * @returns {Promise<void>}
 */
export async function prepare() {
  process.chdir(fileURLToPath(new URL('..', import.meta.url)));
  try {
    await withSetupLock(() => {
      if (!packagesAreCurrent()) {
        npm('Installing packages', ['ci', '--include=dev', '--no-audit', '--no-fund']);
      }
      buildIfChanged();
    });
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exit(1);
  }
}

/** @returns {boolean} */
function packagesAreCurrent() {
  if (!existsSync(INSTALLED)) return false;
  const installed = lockedPackages(INSTALLED);
  return Object.entries(lockedPackages('package-lock.json')).every(
    ([path, wanted]) =>
      path === '' || wanted.optional === true || installed[path]?.version === wanted.version,
  );
}

/**
 * @typedef {Record<string, { version?: string, optional?: boolean }>} Packages
 * @param {string} lockFile
 * @returns {Packages}
 */
function lockedPackages(lockFile) {
  /** @type {unknown} */
  const lock = JSON.parse(readFileSync(lockFile, 'utf8'));
  return /** @type {{ packages: Packages }} */ (lock).packages;
}

/** @returns {void} */
function buildIfChanged() {
  const fingerprint = sourceFingerprint();
  if (!existsSync(CLI) || !existsSync(BUILD_STAMP) || readFileSync(BUILD_STAMP, 'utf8') !== fingerprint) {
    npm('Building', ['run', 'build']);
    // tsc writes plain files, and `npx hookline` runs this one.
    chmodSync(CLI, 0o755);
    writeFileSync(BUILD_STAMP, fingerprint);
  }
}

/** @returns {string} */
function sourceFingerprint() {
  const sources = SOURCE_FOLDERS.filter((folder) => existsSync(folder)).flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((file) => join(folder, file)),
  );
  const hash = createHash('sha256');
  for (const file of [...BUILD_SETTINGS, SNIPPETS, ...sources.sort()]) {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats?.isFile() && !file.endsWith('.test.ts')) {
      hash.update(`${file} ${stats.size} ${stats.mtimeMs}\n`);
    }
  }
  return hash.digest('hex');
}

/**
 * Runs npm, and shows its output only if it fails.
 * @param {string} title
 * @param {string[]} args
 * @returns {void}
 */
function npm(title, args) {
  console.error(`${title}…`);
  const { error, status, stdout, stderr } = spawnSync('npm', args, { encoding: 'utf8', maxBuffer: Infinity });
  if (error) throw error;
  if (status !== 0) throw new Error(`${stdout}${stderr}\n\`npm ${args.join(' ')}\` failed.`);
}

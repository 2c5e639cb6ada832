import { expect } from '@jest/globals';
import type { Cli, CliProcess } from './cli.js';
import type { Hookline, Subscriber } from './hookline.js';
import { CLI } from './process.js';

const PRELUDE = `set -eo pipefail
  hookline() { '${process.execPath}' '${CLI}' "$@"; }
  npx() { "$@"; }
  curl() { command curl --silent --show-error --fail-with-body "$@"; }`;

/** Starts a block with the docs' addresses and names exchanged for the test's own. */
export function startBlock(
  hookline: Hookline,
  terminal: Cli,
  block: string,
  { tenant, receiver, endpoint }: Subscriber,
): CliProcess {
  const script = block
    .replace(
      /http:\/\/127\.0\.0\.1:3000|https:\/\/hookline\.(staging\.)?example\.com/g,
      hookline.running()[0]!.url,
    )
    .replace(/https:\/\/example\.com|http:\/\/localhost:8080/g, receiver.url)
    .replace(/(?<=-t )events|billing\.invoices/g, hookline.source)
    .replace(/(?<=-t )hookline/g, hookline.prefix)
    .replaceAll('acme', tenant.name)
    .replaceAll('wh_…', endpoint.id);
  const origins = script.match(/https?:\/\/[\w.:-]+/g) ?? [];
  const own = [hookline.running()[0]!.url, new URL(receiver.url).origin];
  expect(origins.filter((origin) => !own.includes(origin))).toEqual([]);
  // With `exec`, ending the shell ends the listener.
  const listening = script.replace(/^(npx )?hookline listen/, `exec '${process.execPath}' '${CLI}' listen`);
  return terminal.startScript(`${PRELUDE}\n${listening}`);
}

export async function expectSuccess(block: string, { ended }: CliProcess): Promise<void> {
  const { code, stdout, stderr } = await ended;
  if (code !== 0) throw new Error(`${block}exited with ${String(code)}:\n${stdout}${stderr}`);
}

import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const inCheckout = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'examples/README.md',
  'examples/receiver/README.md',
  'libs/sdk/README.md',
  ...readdirSync(inCheckout('docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

const CODE_BLOCK = /^```(\w*)\n(.*?)^```/gms;

export const textOf = (page: string) => readFileSync(inCheckout(page), 'utf8');

export const proseOf = (page: string) => textOf(page).replace(CODE_BLOCK, '');

export function codeBlocks(page: string, language: string): string[] {
  return [...textOf(page).matchAll(CODE_BLOCK)]
    .filter(([, tag]) => tag === language)
    .map(([, , code]) => code!);
}

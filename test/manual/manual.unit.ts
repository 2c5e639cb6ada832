import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { inCheckout, PAGES, proseOf, textOf } from '../harness/manual.js';

function anchorsOf(page: string): string[] {
  return [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
}

function linksOf(page: string): { file: string; anchor?: string }[] {
  return [...proseOf(page).matchAll(/]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
    file: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

test.each(PAGES)('the links of %s lead to files and headings that exist', (page) => {
  const broken = linksOf(page).filter(
    ({ file, anchor }) => !existsSync(inCheckout(file)) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test("the manual's index links to every page of the docs", () => {
  const index = 'docs/README.md';
  const linked = [index, ...linksOf(index).map(({ file }) => file)];
  expect(PAGES.filter((page) => page.startsWith('docs/') && !linked.includes(page))).toEqual([]);
});

test('settings.md has every variable of the schemas', () => {
  const schemas = ['settings', 'access-settings', 'kafka-security']
    .map((file) => textOf(`libs/core/src/${file}.ts`))
    .join('');
  const variables = schemas.match(/(?<=^ +)[A-Z][A-Z_]+(?=: )/gm)!;
  const page = textOf('docs/settings.md');
  expect(variables).toEqual(expect.arrayContaining(['DATABASE_URL', 'KAFKA_SSL_CA']));
  expect(variables.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

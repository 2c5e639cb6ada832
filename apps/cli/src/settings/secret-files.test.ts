import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { readPartialSettings } from './partial-settings.js';
import { readSecretFiles } from './secret-files.js';

const folder = mkdtempSync(join(tmpdir(), 'hookline-secrets-'));
afterAll(() => rmSync(folder, { recursive: true }));

let files = 0;
function fileWith(content: string | Buffer): string {
  const path = join(folder, String(files++));
  writeFileSync(path, content);
  return path;
}

test.each([
  ['a line break', 'pass wörd\n'],
  ['a byte order mark', '\ufeffpass wörd\r\n'],
  ['UTF-16', Buffer.from('\ufeffpass wörd\r\n', 'utf16le')],
])('a file with %s gives the bare value', (_, content) => {
  const given = { KAFKA_SASL_PASSWORD: '', KAFKA_SASL_PASSWORD_FILE: fileWith(content) };
  expect(readSecretFiles(given)).toEqual({ variables: { KAFKA_SASL_PASSWORD: 'pass wörd' }, problems: [] });
});

test.each([
  ['and DATABASE_URL are both set; keep one', fileWith('postgres://a'), 'postgres://b'],
  ['names a file that cannot be read (ENOENT)', 'postgres://user:secret@host', undefined],
  ['names a folder, not a file', folder, undefined],
  ['names an empty file', fileWith('\n'), undefined],
  ['names a file that is not text', fileWith(Buffer.from([0xc3, 0x28])), undefined],
  ['names a file of over 1 MB', fileWith('x'.repeat(2 ** 20 + 1)), undefined],
])('DATABASE_URL_FILE %s', (problem, DATABASE_URL_FILE, DATABASE_URL) => {
  const partial = readPartialSettings({ DATABASE_URL_FILE, DATABASE_URL });
  expect(partial.problemsWith('DATABASE_URL')).toEqual([`DATABASE_URL_FILE ${problem}`]);
  expect(partial.using('DATABASE_URL')).toBeUndefined();
});

test('settings that are paths themselves stay as they are', () => {
  const given = { HOOKLINE_CA_FILE: '/ca.pem', HOOKLINE_CLIENT_KEY_FILE: '/key.pem' };
  expect(readSecretFiles(given)).toEqual({ variables: given, problems: [] });
});

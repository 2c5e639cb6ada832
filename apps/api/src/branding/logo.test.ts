import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from '@jest/globals';
import { readLogo } from './logo.js';

const directory = mkdtempSync(join(tmpdir(), 'hookline-logo-'));
afterAll(() => rmSync(directory, { recursive: true }));

function fileWith(latin1: string): string {
  const path = join(directory, 'logo');
  writeFileSync(path, latin1, 'latin1');
  return path;
}

it.each([
  ['image/png', '\x89PNG\r\n\x1a\n'],
  ['image/jpeg', '\xff\xd8\xff\xe0'],
  ['image/webp', 'RIFF\n\0\0\0WEBPVP8 '],
  ['image/svg+xml', '\xef\xbb\xbf<!-- drawn by hand -->\n<svg>'],
])('tells %s by its content', (type, start) => {
  expect(readLogo(fileWith(start)).type).toBe(type);
});

it('refuses a file that is missing, too large or no image, and names the setting', () => {
  expect(() => readLogo(join(directory, 'missing'))).toThrow(
    'HOOKLINE_PORTAL_LOGO names a file that cannot be read',
  );
  expect(() => readLogo(directory)).toThrow('must be a file');
  expect(() => readLogo(fileWith('<svg>'.padEnd(512 * 1024 + 1)))).toThrow('at most 512 kB');
  expect(() => readLogo(fileWith('<html><svg>'))).toThrow('must be a PNG, JPEG, WebP or SVG file');
});

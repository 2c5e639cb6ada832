import { readFileSync, statSync } from 'node:fs';
import { InvalidSettings } from '#core';

const MAX_LOGO_BYTES = 512 * 1024;

/** How each kind of file starts, read as Latin-1. */
const STARTS = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/webp': /^RIFF.{4}WEBP/s,
  'image/svg+xml': /^(\xef\xbb\xbf)?\s*(<(\?xml|!--|!DOCTYPE svg).*?)?<svg[\s>]/s,
};

export interface Logo {
  type: string;
  bytes: Buffer;
}

/** @throws InvalidSettings */
export function readLogo(path: string): Logo {
  const bytes = readSmallFile(path);
  const text = bytes.toString('latin1');
  const [type] = Object.entries(STARTS).find(([, start]) => start.test(text)) ?? [];
  return type ? { type, bytes } : refuse('must be a PNG, JPEG, WebP or SVG file');
}

function readSmallFile(path: string): Buffer {
  try {
    const file = statSync(path);
    if (file.isFile() && file.size <= MAX_LOGO_BYTES) return readFileSync(path);
  } catch (error) {
    refuse(`names a file that cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
  return refuse('must be a file of at most 512 kB');
}

function refuse(problem: string): never {
  throw new InvalidSettings(`HOOKLINE_PORTAL_LOGO ${problem}`);
}

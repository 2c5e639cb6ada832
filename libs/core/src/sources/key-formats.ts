import { isUtf8 } from 'node:buffer';
import { Unreadable } from '../event/invalid-event.js';
import { uuidText } from './json-values.js';

export const KEY_FORMATS = ['number', 'uuid', 'hex'] as const;
export type KeyFormat = (typeof KEY_FORMATS)[number];

const UUID_TEXT = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** A small binary number is valid UTF-8 too, so control characters other than white space tell it from text. */
export function isText(key: Buffer): boolean {
  return isUtf8(key) && !/[^\P{Cc}\t\n\r]/u.test(key.toString());
}

/** A Kafka key as its source declares it, or else as text if it is text, and in hex if not. @throws Unreadable */
export function keyText(key: Buffer, format?: KeyFormat): string {
  if (format === 'number') return numberOf(key);
  if (format === 'uuid') return uuidOf(key);
  return key.toString(format === 'hex' || !isText(key) ? 'hex' : 'utf8');
}

/** As Kafka's IntegerSerializer and LongSerializer write it. */
function numberOf(key: Buffer): string {
  if (key.length === 4) return String(key.readInt32BE());
  if (key.length === 8) return String(key.readBigInt64BE());
  throw Unreadable.because(`the key is ${key.length} bytes, but key_format says a number, which is 4 or 8`);
}

/** Kafka's UUIDSerializer writes text, and others write the 16 bytes. */
function uuidOf(key: Buffer): string {
  if (key.length === 16) return uuidText(key);
  if (UUID_TEXT.test(key.toString())) return key.toString().toLowerCase();
  throw Unreadable.because('the key is neither 16 bytes nor the text of a UUID, but key_format says uuid');
}

import { expect, it } from '@jest/globals';
import { DEFAULT_FORMAT, FORMAT_PRESETS } from '../endpoint/request-format.js';
import { bodyShapeOf, hasScripts, layOut, partsOf } from './shape.js';

const pin = { version: '2026-01-01', revision: 1799001800000123 };
const renaming = { ...DEFAULT_FORMAT, id_field: 'event_id' };

it.each([
  [null, null, null, null, '{"id":"a","data":[1.10]}'],
  [DEFAULT_FORMAT, null, null, null, '{"id":"a","data":[1.10]}'],
  [FORMAT_PRESETS.svix, null, null, 'data', '[1.10]'],
  [renaming, null, null, 'id:event_id', '{"event_id":"a","data":[1.10]}'],
  [null, null, 'a-_Z', '||a-_Z', '{"id":"a","data":[1.10]}'],
  [FORMAT_PRESETS.svix, pin, null, 'data|2026-01-01@1799001800000123|', '[1.10]'],
  [renaming, pin, 'a-_Z', 'id:event_id|2026-01-01@1799001800000123|a-_Z', '{"event_id":"a","data":[1.10]}'],
])('stores a shape and reads it back: %#', (format, pin, script, stored, body) => {
  expect(bodyShapeOf({ format, transformRevision: script }, pin)).toBe(stored);
  expect(partsOf(stored)).toMatchObject({ pin, script });
  expect(hasScripts(stored)).toBe(pin !== null || script !== null);
  expect(String(layOut(Buffer.from('{"id":"a","data":[1.10]}'), stored))).toBe(body);
});

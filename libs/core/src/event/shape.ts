// A delivery notes how its body differs from the stored one, so that every attempt sends the same bytes.
import type { RequestFormat } from '../endpoint/request-format.js';
import { dataOf } from './body.js';
import type { Pin } from './versions.js';

/**
 * Null if it does not differ. Otherwise `<layout>`, or `<layout>|<version>@<revision>|<script>` if scripts may run,
 * where any part can be empty. It is stored, and SQL reads the third part.
 */
export type BodyShape = string | null;

export interface ShapeParts {
  pin: Pin | null;
  /** What the endpoint's format does: nothing, `data` alone, or `id:` and another name for the id. */
  layout: string;
  /** The revision of the endpoint's own script. */
  script: string | null;
}

/** What a shape takes from an endpoint, besides its pin. */
export interface ShapeSettings {
  format: RequestFormat | null;
  transformRevision: string | null;
}

export function bodyShapeOf({ format, transformRevision }: ShapeSettings, pin: Pin | null): BodyShape {
  const layout = layoutOf(format);
  if (!pin && !transformRevision) return layout || null;
  return [layout, pin && `${pin.version}@${pin.revision}`, transformRevision].join('|');
}

export function hasScripts(shape: BodyShape): boolean {
  return shape?.includes('|') === true;
}

export function partsOf(shape: BodyShape): ShapeParts {
  const [layout = '', pin = '', script = ''] = shape?.split('|') ?? [];
  const [version, revision] = pin.split('@');
  return { pin: version ? { version, revision: Number(revision) } : null, layout, script: script || null };
}

/** Gives a body a shape's layout. It runs no script. */
export function layOut(body: Buffer, shape: BodyShape): Buffer {
  const layout = shape === null ? '' : partsOf(shape).layout;
  if (layout === '') return body;
  if (layout === 'data') return dataOf(body);
  const idField = JSON.stringify(layout.slice('id:'.length));
  return Buffer.concat([Buffer.from(`{${idField}`), body.subarray('{"id"'.length)]);
}

function layoutOf(format: RequestFormat | null): string {
  if (format?.body === 'data') return 'data';
  return format && format.id_field !== 'id' ? `id:${format.id_field}` : '';
}

// The shape that a delivery would get now. These read Postgres, for work that must see a script that was just mended.
import type { EntityManager } from 'typeorm';
import { bodyShapeOf, type BodyShape, type ShapeSettings } from '#core';
import { latestVersionsRevision } from './version-transforms.js';

type Settings = ShapeSettings & { apiVersion: string | null };

function shapeAt(settings: Settings, revision: number): BodyShape {
  return bodyShapeOf(
    settings,
    settings.apiVersion === null ? null : { version: settings.apiVersion, revision },
  );
}

export async function presentShape(db: EntityManager, settings: Settings): Promise<BodyShape> {
  return shapeAt(settings, settings.apiVersion === null ? 0 : await latestVersionsRevision(db));
}

/** By the endpoints' seqs. */
export async function presentShapes(
  db: EntityManager,
  endpoints: number[],
): Promise<Record<number, BodyShape>> {
  const rows = await db.query<(Settings & { seq: number })[]>(
    `SELECT seq, format, transform_revision AS "transformRevision", api_version AS "apiVersion"
     FROM endpoints WHERE seq = ANY ($1)`,
    [endpoints],
  );
  const revision = rows.some(({ apiVersion }) => apiVersion) ? await latestVersionsRevision(db) : 0;
  return Object.fromEntries(rows.map((row) => [row.seq, shapeAt(row, revision)]));
}

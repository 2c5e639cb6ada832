// Every set of transforms that a type has had. Rows are only added, so a revision always means the same scripts.
import type { EntityManager } from 'typeorm';
import type { VersionStep } from '#core';

const AT_REVISION = `SELECT transforms FROM version_transforms WHERE type = $1 AND revision <= $2 ORDER BY revision DESC LIMIT 1`;

/**
 * Call within `changeEndpoints`, whose lock makes revisions commit in order. The clock keeps a restored database from
 * using one again.
 */
export async function recordVersionTransforms(
  transaction: EntityManager,
  type: string,
  versions: VersionStep[],
): Promise<void> {
  const transforms = Object.fromEntries(versions.map(({ version, transform }) => [version, transform]));
  await transaction.query(
    `INSERT INTO version_transforms (type, revision, transforms)
     SELECT $1, greatest($2::bigint + 1, extract(epoch FROM statement_timestamp()) * 1e6), $3
     WHERE $3::jsonb <> coalesce((${AT_REVISION}), '{}')`,
    [type, await latestVersionsRevision(transaction), JSON.stringify(transforms)],
  );
}

/** 0 if no type has ever had versions. */
export async function latestVersionsRevision(db: EntityManager): Promise<number> {
  const [{ revision }] = await db.query<[{ revision: number }]>(
    `SELECT coalesce(max(revision), 0) AS revision FROM version_transforms`,
  );
  return revision;
}

/** A type's scripts, by version. */
export async function versionTransformsAt(
  db: EntityManager,
  type: string,
  revision: number,
): Promise<Record<string, string>> {
  const [row] = await db.query<{ transforms: Record<string, string> }[]>(AT_REVISION, [type, revision]);
  return row?.transforms ?? {};
}

/** Each version that the catalogue has now, with the types that have an entry for it. */
export function catalogueVersions(
  db: EntityManager,
  { publicOnly }: { publicOnly: boolean },
): Promise<{ version: string; types: string[] }[]> {
  return db.query(
    `SELECT entry ->> 'version' AS version, array_agg(name ORDER BY name) AS types
     FROM event_types, jsonb_array_elements(versions) AS entry WHERE visibility = 'public' OR NOT $1 GROUP BY 1`,
    [publicOnly],
  );
}

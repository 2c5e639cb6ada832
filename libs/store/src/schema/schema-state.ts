import { MigrationExecutor, type EntityManager } from 'typeorm';
import { VERSION } from '#core';
import { MIGRATIONS } from '../migrations/index.js';
import { ONLINE_MIGRATIONS } from '../migrations/online.js';
import { BASELINE_VERSION, type OnlineMigration } from './online-migration.js';

interface Recorded {
  version: number;
  name: string;
  usableFrom: number;
  startedBy: string | null;
  isFinished: boolean;
}

export interface SchemaState {
  /** Whether this code can use it. While a dump is being restored, it is `empty` and then `half restored`. */
  fit: 'usable' | 'too new' | 'too old' | 'empty' | 'half restored';
  /** The version of the last migration that finished, or 0 before the baseline. */
  version: number;
  /** The version that this code was written for. */
  ownVersion: number;
  /** The names of this code's migrations that have not finished, oldest first. */
  pending: string[];
  /** The migration that asks for the newest code. It counts from its first step. */
  strictest: Recorded | undefined;
  unfinished: Recorded | undefined;
}

export class UnusableSchema extends Error {
  constructor(state: SchemaState) {
    super(`${describeSchema(state)}. ${schemaAdvice(state)}`);
  }
}

/** It takes no lock that others wait for, and creates no table. */
export async function readSchemaState(
  db: EntityManager,
  migrations: OnlineMigration[] = ONLINE_MIGRATIONS,
): Promise<SchemaState> {
  const ofBaseline = await new MigrationExecutor(db.dataSource, db.queryRunner).getPendingMigrations();
  const recorded = await readRecorded(db);
  const version = recorded.findLast(({ isFinished }) => isFinished)?.version ?? 0;
  const ownVersion = migrations.at(-1)?.version ?? BASELINE_VERSION;
  const pending = [...ofBaseline, ...migrations.filter((migration) => migration.version > version)];
  const [strictest] = recorded.toSorted((a, b) => b.usableFrom - a.usableFrom);

  let fit: SchemaState['fit'] = pending.length > 0 ? 'too old' : 'usable';
  if (!strictest && ofBaseline.length === MIGRATIONS.length) fit = 'empty';
  // The baseline records its version as it commits, so only a restore has the one without the other.
  if (!strictest && ofBaseline.length === 0) fit = 'half restored';
  if (strictest && strictest.usableFrom > ownVersion) fit = 'too new';
  const unfinished = recorded.find(({ isFinished }) => !isFinished);
  return { fit, version, ownVersion, pending: pending.map(({ name }) => name), strictest, unfinished };
}

async function readRecorded(db: EntityManager): Promise<Recorded[]> {
  const tables = await db.query<unknown[]>(`SELECT WHERE to_regclass('schema_versions') IS NOT NULL`);
  if (tables.length === 0) return [];
  return db.query<Recorded[]>(
    `SELECT version, name, usable_from AS "usableFrom", started_by AS "startedBy", finished_at IS NOT NULL AS "isFinished"
     FROM schema_versions ORDER BY version`,
  );
}

export function describeSchema({ fit, version, ownVersion, strictest, unfinished }: SchemaState): string {
  if (fit === 'empty' || fit === 'half restored') return 'The database records no schema version';
  const own = `Hookline ${VERSION}, which was written for version ${ownVersion}`;
  if (fit === 'too new' && strictest) {
    return (
      `The database's schema is too new for ${own}. The migration ${strictest.name}, from Hookline ` +
      `${String(strictest.startedBy)}, needs one that was written for version ${strictest.usableFrom} or later`
    );
  }
  let verdict = version > ownVersion ? `, and can still be used by ${own}` : '';
  if (fit === 'too old') verdict = `, too old for ${own}`;
  const progress = unfinished ? `. The migration ${unfinished.name} has begun and not finished` : '';
  return `The database's schema is at version ${version}${verdict}${progress}`;
}

/** Whether no migration can make the schema usable. */
export const isBeyondMigrating = ({ fit }: SchemaState): boolean =>
  fit === 'too new' || fit === 'half restored';

export function schemaAdvice({ fit }: SchemaState): string {
  if (fit === 'too new') return 'Run a newer Hookline, or restore a backup from before that migration.';
  return fit === 'half restored'
    ? 'If it is being restored, wait until that has finished.'
    : 'Run `hookline migrate`.';
}

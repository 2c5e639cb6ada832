// Finds where a migration breaks the rule in docs/contributing.md, by running it and watching Postgres's catalog.
import type { EntityManager } from 'typeorm';
import { reasonOf } from '#runtime';
import { tryWriting } from '#store';
import { RELEASED_SCHEMA_VERSION } from '../../libs/store/src/migrations/online.js';
import { applyOnline } from '../../libs/store/src/schema/apply-online.js';
import type { OnlineMigration } from '../../libs/store/src/schema/online-migration.js';
import { Routine } from '../../libs/store/src/sql/routine.js';

const OURS = `'public'::regnamespace`;
const RELATIONS = `(SELECT oid, relname FROM pg_class WHERE relnamespace = ${OURS} AND relkind IN ('r', 'p', 'v') AND NOT relispartition) AS relation`;
const COLUMNS = `${RELATIONS} JOIN pg_attribute ON attrelid = relation.oid AND attnum > 0 AND NOT attisdropped`;

interface Fact {
  text: string;
  /** The relation whose writes it can reject. Without one, it is something that code may rely on. */
  restricts: string | null;
}

const FACTS = `
  SELECT format('the column %s.%s %s', relname, attname, format_type(atttypid, atttypmod)) AS text, NULL::text AS restricts FROM ${COLUMNS}
  UNION ALL SELECT format('the default of %s.%s', relname, attname), NULL FROM ${COLUMNS} WHERE atthasdef OR attidentity <> ''
  UNION ALL SELECT format('nulls in %s.%s', relname, attname), NULL FROM ${COLUMNS} WHERE NOT attnotnull
  UNION ALL SELECT format('the required column %s.%s', relname, attname), relname FROM ${COLUMNS}
    WHERE attnotnull AND NOT atthasdef AND attidentity = ''
  UNION ALL SELECT format('the index %s', indexrelid::regclass), NULL FROM ${RELATIONS} JOIN pg_index ON indrelid = relation.oid
  UNION ALL SELECT format('the unique index %s', indexrelid::regclass), relname FROM ${RELATIONS} JOIN pg_index ON indrelid = relation.oid
    WHERE indisunique
  UNION ALL SELECT format('the constraint %s %s', conname, replace(pg_get_constraintdef(pg_constraint.oid), ' NOT VALID', '')), relname
    FROM ${RELATIONS} JOIN pg_constraint ON conrelid = relation.oid WHERE contype IN ('c', 'f', 'x')
  UNION ALL SELECT format('the function %s', oid::regprocedure) || ' with the body ' || left(md5(prosrc), 8), NULL FROM pg_proc WHERE pronamespace = ${OURS}
  UNION ALL SELECT format('the sequence %s', relname), NULL FROM pg_class WHERE relnamespace = ${OURS} AND relkind = 'S'
  UNION ALL SELECT format('the value %s of %s', enumlabel, enumtypid::regtype), NULL FROM pg_enum`;

/** Applies the migration to a database that is at the version before it, and lists what it does wrong. */
export async function breachesOf(
  db: EntityManager,
  url: string,
  migration: OnlineMigration,
): Promise<string[]> {
  const { version, usableFrom, steps } = migration;
  const breaches: string[] = [];
  const [{ latest }] = await db.query<[{ latest: number }]>(
    'SELECT max(version) AS latest FROM schema_versions',
  );
  if (version !== latest + 1) return [`its version must be ${latest + 1}`];
  if (usableFrom && usableFrom > Math.min(RELEASED_SCHEMA_VERSION, latest)) {
    breaches.push('its usableFrom shuts out the previous release');
  }

  const before = await db.query<Fact[]>(FACTS);
  const relations = (await db.query<{ relname: string }[]>(`SELECT relname FROM pg_class`)).map(
    ({ relname }) => relname,
  );
  for (const [index, step] of steps.entries()) {
    const read = step.kind === 'alter' ? await tablesReadBy(db, step.sql) : [];
    for (const table of read.filter((name) => relations.includes(name))) {
      breaches.push(`step ${index + 1} goes through the rows of ${table} under a lock`);
    }
    await applyOnline(db, url, { ...migration, steps: steps.slice(0, index + 1) }, () => undefined);
  }
  if (steps.length === 0) await applyOnline(db, url, migration, () => undefined);

  const after = await db.query<Fact[]>(FACTS);
  if (!usableFrom) {
    for (const { text, restricts } of lacking(before, after)) {
      if (!restricts) breaches.push(`it takes away ${text}`);
    }
    for (const { text, restricts } of lacking(after, before)) {
      if (relations.includes(restricts ?? '')) {
        breaches.push(`it adds ${text}, which can reject the previous version's rows`);
      }
    }
  }
  return [...breaches, ...(await brokenQueries(db))];
}

function lacking(facts: Fact[], among: Fact[]): Fact[] {
  const texts = new Set(among.map(({ text }) => text));
  return facts.filter(({ text }) => !texts.has(text));
}

/** Postgres counts a scan even of an empty table, whether for an update, a rewrite, an index or a constraint. */
async function tablesReadBy(db: EntityManager, sql: string): Promise<string[]> {
  const scans = `SELECT relname AS text, seq_scan + coalesce(idx_scan, 0) AS count FROM pg_stat_xact_user_tables`;
  const runner = db.dataSource.createQueryRunner();
  await runner.startTransaction();
  try {
    const before = await runner.manager.query<{ text: string; count: number }[]>(scans);
    await runner.query(sql);
    const after = await runner.manager.query<typeof before>(scans);
    return after
      .filter(({ text, count }) => count > (before.find((earlier) => earlier.text === text)?.count ?? 0))
      .map(({ text }) => text);
  } finally {
    await runner.rollbackTransaction();
    await runner.release();
  }
}

/** A new column can make a name ambiguous, or change what a `*` stands for. */
export async function brokenQueries(db: EntityManager): Promise<string[]> {
  const broken: string[] = [];
  for (const { name, takes, sql } of Routine.all.map(({ definition }) => definition)) {
    await db
      .query(`PREPARE trial ${takes.length > 0 ? `(${takes.join()})` : ''} AS ${sql}; DEALLOCATE trial`)
      .catch((error: unknown) => broken.push(`it breaks the routine ${name}: ${reasonOf(error)}`));
  }
  const failure = await tryWriting(db);
  return failure ? [...broken, `it breaks a trial write: ${reasonOf(failure.error)}`] : broken;
}

import { hash } from 'node:crypto';
import type { EntityManager } from 'typeorm';

interface Definition {
  name: string;
  takes: string[];
  /** The columns of its result, if it has one. */
  gives?: string;
  sql: string;
  /** A query that takes locks. It runs before `sql`, which then sees what their last holders wrote. */
  locks?: string;
  /**
   * Holds every join to lookups, for an UPDATE, which cannot be written with a lateral join. A plan made while the table
   * was empty would read a whole index for each row. That leaves bitmap scans, which need a key.
   */
  joinsByKey?: boolean;
  /** Makes sorting the planner's last resort, so that an ORDER BY picks its index. */
  inIndexOrder?: boolean;
}

/**
 * A query that every event waits for, kept in Postgres as a function so that it is planned once for each
 * connection. Planning took longer than running it, and a prepared statement would not survive PgBouncer.
 */
export class Routine<Row = unknown> {
  static readonly all: Routine[] = [];
  readonly versionedName: string;
  /** SQL that calls it with the first parameters. */
  readonly call: string;
  private readonly creation: string;

  constructor(readonly definition: Definition) {
    const { name, takes, gives, sql, locks, joinsByKey, inIndexOrder } = definition;
    // A plan made while a table was small would otherwise go on scanning it once it is large.
    const signatureAndBody = `(${takes.join()}) RETURNS ${gives ? `TABLE (${gives})` : 'void'} LANGUAGE plpgsql
      SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off
      ${joinsByKey ? 'SET enable_indexscan = off SET enable_indexonlyscan = off' : ''}
      ${inIndexOrder ? 'SET enable_sort = off' : ''}
      AS $$ #variable_conflict use_column
        BEGIN ${locks ? `PERFORM FROM (${locks}) AS locks; ` : ''}${gives ? 'RETURN QUERY' : ''} ${sql}; END $$`;
    // The name includes a hash of the text, so that two versions of Hookline can run side by side.
    const versionedName = `${name}_${hash('sha256', signatureAndBody).slice(0, 8)}`;
    this.versionedName = versionedName;
    this.creation = `CREATE OR REPLACE FUNCTION ${versionedName}${signatureAndBody}`;
    this.call = `SELECT * FROM ${versionedName}(${takes.map((_, index) => `$${index + 1}`).join()})`;
    Routine.all.push(this);
  }

  static async missing(db: EntityManager): Promise<Routine[]> {
    const installed = await db.query<{ name: string }[]>(
      `SELECT proname AS name FROM pg_proc WHERE proname = ANY ($1) AND pg_function_is_visible(oid)`,
      [Routine.all.map(({ versionedName }) => versionedName)],
    );
    return Routine.all.filter(({ versionedName }) => !installed.some(({ name }) => name === versionedName));
  }

  /** Those of other versions stay, since such a version may be running, or be rolled back to. */
  static async installMissing(db: EntityManager): Promise<void> {
    for (const { creation } of await Routine.missing(db)) await db.query(creation);
  }

  async run(db: EntityManager, parameters: unknown[]): Promise<Row[]> {
    const rows = await db.query<Row[]>(this.call, parameters);
    // V8 moves pg's callback to its old generation, which would keep both arrays alive until the next full collection.
    parameters.length = 0;
    return rows.splice(0);
  }
}

/** A pg client or pool, or a TypeORM entity manager, query runner or data source. */
export interface Queryable {
  query(sql: string, values: unknown[]): Promise<unknown>;
}

/** The statement must end in a SELECT, since TypeORM gives the rows of an UPDATE or DELETE in another shape. */
export async function select<Row>(database: Queryable, sql: string, values: unknown[] = []): Promise<Row[]> {
  const result = (await database.query(sql, values)) as Row[] | { rows: Row[] };
  return Array.isArray(result) ? result : result.rows;
}

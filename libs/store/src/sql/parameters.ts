/** The parameters of a statement that is put together from parts. */
export class Parameters {
  readonly values: unknown[] = [];

  /** Gives the SQL that stands for the value. */
  add(value: unknown): string {
    return `$${this.values.push(value)}`;
  }

  /** Joins the conditions whose value is given. In each, `?` stands for the value. */
  where(conditions: Record<string, unknown>): string {
    const given = Object.entries(conditions).filter(([, value]) => value !== undefined);
    return given.map(([sql, value]) => sql.replace('?', () => this.add(value))).join(' AND ') || 'true';
  }
}

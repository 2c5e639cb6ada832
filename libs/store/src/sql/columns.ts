type Value = number | boolean | string | null | undefined;

/** Each column's SQL type, and how to read its value from a row. */
type Layout<Row> = Record<string, [type: string, valueOf: (row: Row) => Value]>;

/** Sends rows to Postgres as one array for each column, which it reads three times faster than JSON. The first column must have no nulls. */
export class Columns<Row> {
  readonly types: string[];
  /** SQL for the rows, from the first parameters. */
  readonly select: string;

  constructor(private readonly layout: Layout<Row>) {
    this.types = Object.values(layout).map(([type]) => `${type}[]`);
    const columns = Object.keys(layout).map((name, index) => `unnest($${index + 1}) AS "${name}"`);
    this.select = `SELECT ${columns.join(', ')}`;
  }

  /** The names of the parameters that follow the columns. */
  nextParameters(): [string, string, string, string, string, string] {
    const after = (count: number): string => `$${this.types.length + count}`;
    return [after(1), after(2), after(3), after(4), after(5), after(6)];
  }

  of(rows: Row[]): string[] {
    return Object.values(this.layout).map(([, valueOf]) => {
      const values = rows.map(valueOf);
      // Trailing nulls are left out, since `unnest` pads a short array to the length of the longest.
      values.length = values.findLastIndex((value) => value !== null && value !== undefined) + 1;
      return arrayLiteral(values);
    });
  }
}

export function arrayLiteral(values: Value[]): string {
  return `{${values.map(literalOf).join()}}`;
}

function literalOf(value: Value): string | number | boolean {
  if (typeof value !== 'string') return value ?? 'NULL';
  return `"${value.includes('"') || value.includes('\\') ? value.replace(/["\\]/g, '\\$&') : value}"`;
}

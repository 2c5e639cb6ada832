export const DEFAULT_TABLE = 'hookline_inbox';

/** Postgres cuts names at 63 bytes, and those of the indexes add a suffix. */
const TABLE_NAME = /^([a-z_][a-z\d_]*\.)?[a-z_][a-z\d_]{0,52}$/;

export function quoteTable(table: string): string {
  if (TABLE_NAME.test(table)) return `"${table.replace('.', '"."')}"`;
  throw new TypeError(`The inbox's table must be a lower-case name or schema.name, not "${table}".`);
}

/** The SQL that creates the inbox's table, for a migration. Running it again changes nothing. */
export function inboxSql(table: string = DEFAULT_TABLE): string {
  const quoted = quoteTable(table);
  const name = table.replace(/^.*\./, '');
  return `CREATE TABLE IF NOT EXISTS ${quoted} (
  id text PRIMARY KEY,
  body text,
  status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'running', 'done', 'failed')),
  attempts integer NOT NULL DEFAULT 0,
  interrupted boolean NOT NULL DEFAULT false,
  last_error text,
  received_at timestamptz NOT NULL DEFAULT now(),
  due_at timestamptz NOT NULL DEFAULT now(),
  finished_at timestamptz
);
CREATE INDEX IF NOT EXISTS ${name}_due ON ${quoted} (due_at) WHERE status IN ('pending', 'running');
CREATE INDEX IF NOT EXISTS ${name}_done ON ${quoted} (finished_at) WHERE status = 'done';
CREATE INDEX IF NOT EXISTS ${name}_failed ON ${quoted} (id) WHERE status = 'failed';
`;
}

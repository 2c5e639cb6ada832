import type { Hookline } from './hookline.js';

/** `text` as it is, in hex, and in base64 from each of the three places where a group can begin. */
function formsOf(text: string): string[] {
  const inBase64 = [0, 1, 2].map((skipped) =>
    Buffer.from(text).subarray(skipped).toString('base64').slice(0, -4),
  );
  return [text, Buffer.from(text).toString('hex'), ...inBase64];
}

/** Which table or partition a row is in depends on timing, so those that share a view go by its name. */
function viewOver(table: string): string {
  if (/^(recent|lasting)_events/.test(table)) return 'events';
  return /^(separate_attempts|first_successes)/.test(table) ? 'attempts' : table;
}

/** Every `table.column` that holds `text` in any form. Postgres prints bytes in hex, so those are searched too. */
export async function columnsHolding(hookline: Hookline, text: string): Promise<string[]> {
  const tables = await hookline.sql<{ name: string }>(
    `SELECT tablename AS name FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')`,
  );
  const cells = tables.map(
    ({ name }) =>
      `SELECT '${viewOver(name)}.' || cell.key AS place, cell.value FROM ${name} AS whole, jsonb_each_text(to_jsonb(whole)) AS cell`,
  );
  const found = await hookline.sql<{ place: string }>(
    `SELECT DISTINCT place FROM (${cells.join(' UNION ALL ')}) AS cells, unnest($1::text[]) AS form
     WHERE strpos(value, form) > 0`,
    [formsOf(text)],
  );
  return found.map(({ place }) => place).sort();
}

export function holds(haystack: string, text: string): boolean {
  return formsOf(text).some((form) => haystack.includes(form));
}

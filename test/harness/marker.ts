import type { Hookline } from './hookline.js';

/** The marker as text, in hex, and in base64 at each of the three positions that it can start at. */
export function formsOf(marker: string): string[] {
  const inBase64 = ['', '.', '..'].map((lead) =>
    Buffer.from(lead + marker)
      .toString('base64')
      .slice(4, -4),
  );
  return [marker, Buffer.from(marker).toString('hex'), ...inBase64];
}

/** The tables, topics of Hookline's own and logs that hold a marker, which should be 16 characters or more. */
export async function placesHolding(hookline: Hookline, marker: string): Promise<string[]> {
  const tables = await hookline.sql<{ name: string }>(
    `SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables WHERE schemaname = current_schema()`,
  );
  const ofTables = await hookline.sql<{ name: string; text: string | null }>(
    tables
      .map(({ name }) => `SELECT '${name}' AS name, string_agg(t::text, ' ') AS text FROM ${name} t`)
      .join(' UNION ALL '),
  );
  const ofTopics = await Promise.all(
    (await hookline.kafka.topics(hookline.topic(''))).map(async (name) => {
      const isEmpty = (await hookline.kafka.endOffsets(name)).every((end) => end === 0);
      const records = isEmpty ? [] : await hookline.kafka.read(name);
      return { name, text: records.map(({ key, value }) => `${key} ${value}`).join('\n') };
    }),
  );
  const log = { name: 'the log', text: hookline.processes.flatMap(({ log }) => log).join('\n') };
  const forms = formsOf(marker);
  return [...ofTables, ...ofTopics, log].flatMap(({ name, text }) =>
    forms.some((form) => text?.includes(form)) ? name : [],
  );
}

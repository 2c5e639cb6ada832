import type { AdminClient, BodyOf, Schemas } from '#sdk';
import { impliedTenant, type Context } from '../client/connection.js';
import { EXIT } from '../client/exit-code.js';
import { isRefusedInput } from '../client/failures.js';
import { describePlace } from '../input/split-json.js';
import { note, printResult } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { callsOf, readRows, type Row } from './import-rows.js';

type Result = Schemas['ImportResult'];

const RESULTS = ['created', 'updated', 'unchanged', 'refused'] as const;

export async function importWebhooks(
  context: Context,
  path: string,
  { tenant, dryRun = false }: { tenant?: string; dryRun?: boolean },
): Promise<void> {
  const rows = await readRows(path, { given: tenant, implied: await impliedTenant(context) });
  const sound = rows.filter(({ fault }) => fault === undefined);
  const results = new Map<Row, Result | undefined>();
  const whereItStopped = (): string =>
    `Stopped after ${results.size} of ${sound.length} rows. It is safe to run the import again.`;

  await withProgress(
    { label: dryRun ? 'Checking' : 'Importing', ifInterrupted: whereItStopped },
    async (progress) => {
      for (const call of callsOf(sound)) {
        progress.update(results.size, sound.length);
        const answers = await sendRows(context.api, call, dryRun).catch((error: unknown) => {
          if (results.size > 0) progress.note(whereItStopped());
          throw error;
        });
        call.forEach((row, index) => results.set(row, answers[index]));
      }
    },
  );

  const outcomes = rows.map((row) => ({ ...row.place, ...(results.get(row) ?? refusal(row.fault)) }));
  for (const outcome of outcomes.filter(({ result }) => result === 'refused')) {
    note(`Refused ${describePlace(outcome)}: ${outcome.detail ?? ''}`);
    process.exitCode = EXIT.failed;
  }
  const counts = RESULTS.map(
    (kind) => `${outcomes.filter(({ result }) => result === kind).length} ${kind}`,
  ).join(', ');
  printResult(
    context,
    outcomes,
    dryRun ? `A dry run, which changed nothing. It would be: ${counts}.` : `${counts}.`,
  );
}

export async function sendRows(
  api: AdminClient,
  rows: Pick<Row, 'fields'>[],
  dry_run: boolean,
): Promise<Result[]> {
  // Hookline checks the rows, and gives a result for each.
  const webhooks = rows.map(({ fields }) => fields) as BodyOf<'post', '/api/webhooks/import'>['webhooks'];
  try {
    return (await api.post('/api/webhooks/import', { body: { webhooks, dry_run } })).data;
  } catch (error) {
    if (!isRefusedInput(error)) throw error;
    if (rows.length === 1) return [refusal(error.message)];
    // Some faults, such as a NUL, make Hookline refuse the whole call. Sending each half again finds the row.
    const half = Math.ceil(rows.length / 2);
    return [
      ...(await sendRows(api, rows.slice(0, half), dry_run)),
      ...(await sendRows(api, rows.slice(half), dry_run)),
    ];
  }
}

function refusal(detail: string | undefined): Result {
  return { result: 'refused', id: null, detail };
}

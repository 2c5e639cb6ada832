import type { Schemas } from '#sdk';
import type { Target } from './applications.js';
import { finishDeleted, disablingsOf } from './deleted-endpoints.js';
import {
  isPublicKey,
  rowOf,
  withoutRejectedFields,
  withoutUserInUrl,
  type EndpointRow,
} from './endpoint-row.js';
import type { ImportRun } from './import-run.js';
import { CallFailure } from './retrier.js';
import type { Subject } from './report.js';
import { GRACE_PERIOD_MS, followRotations } from './rotated-secrets.js';
import { matchWebhooks, send, webhooksOf, type ImportRow } from './stored-webhooks.js';
import type { Endpoint } from './svix-source.js';

interface Row extends EndpointRow, ImportRow {
  endpoint: Endpoint;
  stored?: Schemas['Webhook'];
}

/** Creates, updates and disables a tenant's webhooks to match its application's endpoints. */
export async function importEndpoints(run: ImportRun, target: Target): Promise<void> {
  const { application, tenant } = target;
  const webhooks = await webhooksOf(run, target);
  const { endpoints, ids } = await readEndpoints(run, application);
  const stored = await matchWebhooks(run, target, endpoints, webhooks);
  const rows = endpoints.map((endpoint): Row => {
    const before = stored.get(endpoint.listed.id);
    const { fields, problems } = rowOf(endpoint, before);
    return { endpoint, stored: before, problems, fields: { ...fields, tenant, managed_by: run.owner } };
  });

  // These free uids that other endpoints may now have, so they go first. A dry run stores nothing, so every retry
  // includes them again.
  const disablings = disablingsOf(run, webhooks, ids);
  await send(run, [...disablings, ...rows]);
  for (let again = trimRejected(rows); again.length > 0; again = trimRejected(again)) {
    await send(run, [...disablings.map(({ fields }) => ({ fields })), ...again]);
  }
  if (run.dryRun) refuseExcess(rows, target.endpointLimit - webhooks.length, target.endpointLimit);

  const secrets = rows.flatMap((row) =>
    row.stored && !isPublicKey(row.endpoint.key)
      ? { subject: subjectOf(application, row), stored: row.stored, secret: row.endpoint.key }
      : [],
  );
  const rotated = await followRotations(run, secrets);
  for (const row of rows) await finishEndpoint(run, subjectOf(application, row), row, rotated);
  for (const disabling of disablings) await finishDeleted(run, application, disabling);
}

async function readEndpoints(
  { svix, report }: ImportRun,
  application: string,
): Promise<{ endpoints: Endpoint[]; ids: Set<string> }> {
  const endpoints: Endpoint[] = [];
  const ids = new Set<string>();
  for await (const listed of svix.endpointsOf(application)) {
    try {
      const endpoint = await svix.endpoint(application, listed);
      if (!endpoint) continue;
      endpoints.push(withoutUserInUrl(endpoint));
    } catch (error) {
      if (!(error instanceof CallFailure) || error.status !== 500) throw error;
      report.endpoints.refused++;
      report.notCarried({ application, endpoint: listed.id }, `It could not be read. ${error.message}`);
    }
    ids.add(listed.id);
  }
  return { endpoints, ids };
}

/** Removes the rejected fields from the rows that can do without them, and returns those rows. */
function trimRejected(rows: Row[]): Row[] {
  return rows.flatMap((row) => {
    const rest = row.result && withoutRejectedFields(row, row.result, row.stored);
    return rest ? Object.assign(row, rest) : [];
  });
}

/** A dry run stores nothing, so Hookline checks the endpoint limit only within each call. This checks the total. */
function refuseExcess(rows: Row[], room: number, limit: number): void {
  for (const row of rows.filter(({ result }) => result?.result === 'created').slice(Math.max(room, 0))) {
    row.result = { result: 'refused', id: null, detail: `the limit of ${limit} endpoints is reached` };
  }
}

function subjectOf(application: string, { endpoint, stored, result }: Row): Subject {
  return { application, endpoint: endpoint.listed.id, webhook: result?.id ?? stored?.id };
}

async function finishEndpoint(
  run: ImportRun,
  subject: Subject,
  row: Row,
  rotated: Set<string>,
): Promise<void> {
  const { api, report, dryRun } = run;
  const { stored, result: { result = 'refused', detail = '' } = {} } = row;
  report.endpoints[result === 'unchanged' && rotated.has(stored?.id ?? '') ? 'updated' : result]++;
  if (result !== 'refused') {
    for (const problem of row.problems) report.notCarried(subject, problem);
    if (stored?.paused && !row.fields.paused) {
      report.notCarried(
        subject,
        'It is paused in Hookline. When it is ready, run `hookline webhooks resume`',
      );
    }
    if (stored && !stored.svix_id) {
      report.note(subject, 'It takes over this webhook, which has its id, uid or URL');
    }
    if (result === 'created' && mayBeInGracePeriod(row.endpoint)) {
      report.note(subject, 'It changed within a day. If its secret was rotated, only the new one signs here');
    }
  } else if (stored) {
    // Otherwise it would go on sending to a URL, or events of a type, that its owner has taken back.
    if (!stored.paused && !dryRun) {
      await api.patch('/api/webhooks/{id}', { path: { id: stored.id }, body: { paused: true } });
    }
    report.notCarried(subject, `It is paused, since Hookline rejects what it has become: ${detail}`);
  } else {
    report.notCarried(subject, `Hookline rejects it: ${detail}`);
  }
}

/** Svix does not report a rotation, so any recent change may be one. Creation itself sets `updatedAt` a moment late. */
function mayBeInGracePeriod({ listed }: Endpoint): boolean {
  const changedAt = Date.parse(listed.updatedAt);
  return changedAt > Date.parse(listed.createdAt) + 1000 && changedAt > Date.now() - GRACE_PERIOD_MS;
}

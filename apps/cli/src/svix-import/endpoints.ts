import type { Schemas } from '#sdk';
import type { Home } from './applications.js';
import { concludeDeleted, disablingsOf } from './deleted-endpoints.js';
import { isPublicKey, rowOf, trimmed, withoutUserInUrl, type EndpointRow } from './endpoint-row.js';
import type { ImportRun } from './import-run.js';
import { CallFailure } from './patience.js';
import type { Subject } from './report.js';
import { GRACE_PERIOD_MS, followRotations } from './rotated-secrets.js';
import { matchWebhooks, send, webhooksOf, type Sent } from './stored-webhooks.js';
import type { Endpoint } from './svix-source.js';

interface Row extends EndpointRow, Sent {
  endpoint: Endpoint;
  stored?: Schemas['Webhook'];
}

/** Makes a tenant's webhooks as its application's endpoints are. */
export async function importEndpoints(run: ImportRun, home: Home): Promise<void> {
  const { application, tenant } = home;
  const webhooks = await webhooksOf(run, home);
  const { endpoints, ids } = await readEndpoints(run, application);
  const stored = await matchWebhooks(run, home, endpoints, webhooks);
  const rows = endpoints.map((endpoint): Row => {
    const before = stored.get(endpoint.listed.id);
    const { fields, problems } = rowOf(endpoint, before);
    return { endpoint, stored: before, problems, fields: { ...fields, tenant, managed_by: run.owner } };
  });

  // These go first, and in a dry run each time, since they give up uids that other endpoints may have taken.
  const disablings = disablingsOf(run, webhooks, ids);
  await send(run, [...disablings, ...rows]);
  for (let again = trimRejected(rows); again.length > 0; again = trimRejected(again)) {
    await send(run, [...disablings.map(({ fields }) => ({ fields })), ...again]);
  }
  if (run.dryRun) refuseExcess(rows, home.endpointLimit - webhooks.length, home.endpointLimit);

  const secrets = rows.flatMap((row) =>
    row.stored && !isPublicKey(row.endpoint.key)
      ? { subject: subjectOf(application, row), stored: row.stored, secret: row.endpoint.key }
      : [],
  );
  const rotated = await followRotations(run, secrets);
  for (const row of rows) await conclude(run, subjectOf(application, row), row, rotated);
  for (const disabling of disablings) await concludeDeleted(run, application, disabling);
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

/** Gives the rows that are worth sending again. */
function trimRejected(rows: Row[]): Row[] {
  return rows.flatMap((row) => {
    const rest = row.result && trimmed(row, row.result, row.stored);
    return rest ? Object.assign(row, rest) : [];
  });
}

/** Hookline's dry run forgets each call's webhooks, so it sees the limit only within one call. */
function refuseExcess(rows: Row[], room: number, limit: number): void {
  for (const row of rows.filter(({ result }) => result?.result === 'created').slice(Math.max(room, 0))) {
    row.result = { result: 'refused', id: null, detail: `the limit of ${limit} endpoints is reached` };
  }
}

function subjectOf(application: string, { endpoint, stored, result }: Row): Subject {
  return { application, endpoint: endpoint.listed.id, webhook: result?.id ?? stored?.id };
}

async function conclude(run: ImportRun, subject: Subject, row: Row, rotated: Set<string>): Promise<void> {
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
    if (stored && !stored.svix_id)
      report.note(subject, 'It takes over this webhook, which has its id, uid or URL');
    if (result === 'created' && mayBeInGracePeriod(row.endpoint)) {
      report.note(subject, 'It changed within a day. If its secret was rotated, only the new one signs here');
    }
  } else if (stored) {
    // Otherwise it would go on sending to a URL, or events of a type, that its owner has taken back.
    if (!stored.paused && !dryRun)
      await api.patch('/api/webhooks/{id}', { path: { id: stored.id }, body: { paused: true } });
    report.notCarried(subject, `It is paused, since Hookline rejects what it has become: ${detail}`);
  } else {
    report.notCarried(subject, `Hookline rejects it: ${detail}`);
  }
}

/** Svix does not tell of a rotation, or give out the old secret. A new endpoint's two times are moments apart. */
function mayBeInGracePeriod({ listed }: Endpoint): boolean {
  const changedAt = Date.parse(listed.updatedAt);
  return changedAt > Date.parse(listed.createdAt) + 1000 && changedAt > Date.now() - GRACE_PERIOD_MS;
}

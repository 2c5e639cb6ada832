import { type AdminClient, type BodyOf, exactJson, HooklineError } from '#sdk';
import { CATALOGUE } from './catalogue.js';
import { PORTAL_TENANT, TENANTS } from './customers.js';
import type { Receivers } from './receivers.js';

const KEYS: BodyOf<'post', '/api/keys'>[] = [
  { name: 'Payments service', role: 'publish' },
  { name: 'Support desk', role: 'read' },
  { name: 'Larkspur deployments', role: 'admin', tenant: PORTAL_TENANT },
];

/** Makes what is missing, and puts the rest back as the demo describes it. */
export async function setUp(api: AdminClient, receivers: Receivers): Promise<void> {
  await putCatalogue(api);
  await createTenants(api);
  await importEndpoints(api, receivers);
  await createKeys(api);
}

async function putCatalogue(api: AdminClient): Promise<void> {
  for (const { name, description, schema, makeData } of CATALOGUE) {
    // As bytes, which the client passes on untouched, since an example may hold a bigint.
    const body = Buffer.from(exactJson({ description, schema, example: makeData() })) as object;
    await api.put('/api/event-types/{name}', { path: { name }, body });
  }
}

async function createTenants(api: AdminClient): Promise<void> {
  for (const { id, name, plan } of TENANTS) {
    await api.post('/api/tenants', { body: { id, name, metadata: { plan } } }).catch((error: unknown) => {
      if (!(error instanceof HooklineError && error.status === 409)) throw error;
    });
  }
}

async function importEndpoints(api: AdminClient, { urlOf, secretOf }: Receivers): Promise<void> {
  const webhooks = TENANTS.flatMap(({ id: tenant, endpoints }) =>
    endpoints.map((one) => ({ ...one.fields, tenant, url: urlOf(one), secret: secretOf(one) })),
  );
  const { data } = await api.post('/api/webhooks/import', { body: { webhooks } });
  const refused = data.find(({ result }) => result === 'refused');
  if (refused) throw new Error(`Hookline refused one of the demo's webhooks: ${refused.detail}`);
}

async function createKeys(api: AdminClient): Promise<void> {
  const existing = new Set<string>();
  for await (const { name } of api.list('/api/keys')) existing.add(name);
  for (const body of KEYS) {
    if (!existing.has(body.name)) await api.post('/api/keys', { body });
  }
}

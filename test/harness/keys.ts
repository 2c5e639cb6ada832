import type { Api } from './api.js';
import type { Hookline } from './hookline.js';

export interface IssuedKey {
  id: string;
  key: string;
  hint: string;
  /** Only of a portal token. */
  url?: string;
  expires_at: string | null;
  /** A client that calls with it. */
  api: Api;
}

async function issue(api: Api, path: string, fields: object): Promise<IssuedKey> {
  const { data } = await api.call<{ data: IssuedKey }>(201, 'POST', path, fields);
  return { ...data, api: api.withKey(data.key) };
}

export function issueKey(
  { api }: Hookline,
  role: 'admin' | 'read' | 'support' | 'publish' | 'pull',
  fields: { tenant?: string; webhook_id?: string; expires_at?: string } = {},
): Promise<IssuedKey> {
  return issue(api, '/api/keys', { name: `${role} key`, role, ...fields });
}

export function issuePortalToken({ api }: { api: Api }, tenant: string, fields = {}): Promise<IssuedKey> {
  return issue(api, `/api/tenants/${tenant}/portal-tokens`, fields);
}

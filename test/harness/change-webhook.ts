import type { Endpoint } from './endpoint.js';
import type { Hookline } from './hookline.js';

/** Sets any of a webhook's fields, such as its filter or its contact. */
export async function changeWebhook({ api }: Hookline, { path }: Endpoint, fields: object): Promise<void> {
  await api.call(200, 'PATCH', path, fields);
}

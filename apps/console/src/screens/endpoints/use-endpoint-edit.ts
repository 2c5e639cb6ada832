import type { BodyOf, Schemas } from '@hookline/sdk';
import { api } from '../../api/client.js';
import { useEdit, type Edit, type Editable } from '../../parts/use-edit.js';

type Webhook = Schemas['Webhook'];

interface EndpointFields<Values> extends Pick<Editable<Webhook, Values>, 'valuesOf' | 'merges'> {
  bodyOf: (changes: Partial<Values>, latest: Webhook) => BodyOf<'patch', '/api/webhooks/{id}'>;
}

export function useEndpointEdit<Values extends object>(
  webhook: Webhook,
  { bodyOf, ...fields }: EndpointFields<Values>,
): Edit<Values> {
  const path = { id: webhook.id };
  return useEdit(webhook, {
    ...fields,
    read: () => api().get('/api/webhooks/{id}', { path }),
    write: (changes, latest) =>
      api().patch('/api/webhooks/{id}', { path, body: bodyOf(changes, latest), ifMatch: latest.etag }),
  });
}

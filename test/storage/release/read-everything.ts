import type { Api } from '../../harness/api.js';
import type { Delivery, DeliveryDetail, Page, Webhook } from '../../harness/index.js';

const STATUSES = ['pending', 'retrying', 'delivered', 'dead', 'cancelled'];

const LISTS = [
  '/api/tenants?',
  '/api/events?',
  '/api/events?type=order.completed',
  '/api/deliveries?',
  ...STATUSES.map((status) => `/api/deliveries?status=${status}`),
  ...[201, 404, 503].map((status) => `/api/deliveries?response_status=${status}`),
  '/api/deliveries?retry_step=1h',
  '/api/deliveries?event_id=evt_2',
  '/api/dead-letters?',
  '/api/dead-letters?reason=exhausted',
  '/api/rejected-records?',
];

/** The API's answers about everything stored, by path. The paths hold cursors, which must outlast an upgrade too. */
export async function readEverything(api: Api): Promise<Map<string, object>> {
  const answers = new Map<string, object>();
  async function read<Body extends object>(path: string): Promise<Body> {
    const body = await api.call<Body>(200, 'GET', path);
    answers.set(path, body);
    return body;
  }
  async function list<Item>(path: string, cursor = ''): Promise<Item[]> {
    const { data, next_cursor } = await read<Page<Item>>(`${path}&limit=20${cursor}`);
    return next_cursor === null ? data : [...data, ...(await list<Item>(path, `&cursor=${next_cursor}`))];
  }

  for (const path of LISTS) await list(path);
  await read('/api/dead-letters/causes');
  for (const { id } of await list<{ id: string }>('/api/rejected-records?')) {
    await read(`/api/rejected-records/${id}`);
  }
  for (const { id, tenant } of await list<{ id: string; tenant: string }>('/api/events?')) {
    await read(`/api/events/${id}?tenant=${tenant}`);
  }
  for (const { id } of await list<Webhook>('/api/webhooks?')) {
    for (const { event_id } of await list<Delivery>(`/api/webhooks/${id}/deliveries?`)) {
      const path = `/api/webhooks/${id}/deliveries/${event_id}`;
      const { attempts } = (await read<{ data: DeliveryDetail }>(path)).data;
      for (const { attempted_at } of attempts) await read(`${path}/request?attempted_at=${attempted_at}`);
    }
  }
  return answers;
}

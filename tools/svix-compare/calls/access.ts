import type { Comparison } from '../comparison.js';

const using = (token: string): { headers: Record<string, string> } => ({ headers: { authorization: token } });

export async function compareAccess(both: Comparison): Promise<void> {
  for (const request of ['GET /health', 'HEAD /health', 'GET /health/ping', 'HEAD /health/ping']) {
    await both.call(request, request, using(''));
  }
  await both.call('call with no key', 'GET /app', using(''));
  await both.call('call with a wrong key', 'GET /app', using('Bearer wrong'));
  await both.call('call an unknown path', 'GET /nothing');

  const access = (name: string, app: string, body = {}, keep = {}): Promise<void> =>
    both.call(name, `POST /auth/app-portal-access/${app}`, { body, keep });
  await both.call('create an application', 'POST /app', { body: { name: 'Mine', uid: 'mine' } });
  await access('get a portal link', 'mine', {}, { portal: 'token' });
  await access('get a portal link to a missing application', 'missing');
  await access('get a portal link with an application', 'theirs', {
    application: { name: 'T', uid: 'theirs' },
  });

  const portal = using('Bearer <portal>');
  await both.call('a portal token creates an endpoint', 'POST /app/mine/endpoint', {
    ...portal,
    body: { url: `${both.receiver.url}/portal` },
  });
  for (const [what, request] of Object.entries({
    'lists its endpoints': 'GET /app/mine/endpoint',
    'lists its messages': 'GET /app/mine/msg',
    'lists event types': 'GET /event-type',
    'gets its application': 'GET /app/mine',
    'lists applications': 'GET /app',
    "lists another's endpoints": 'GET /app/theirs/endpoint',
    'deletes its application': 'DELETE /app/mine',
  })) {
    await both.call(`a portal token ${what}`, request, portal);
  }
  await both.call('a portal token publishes', 'POST /app/mine/msg', {
    ...portal,
    body: { eventType: 'invoice.paid', payload: {} },
  });
  await both.call('log out', 'POST /auth/logout', portal);

  // So that both servers are empty for the next run.
  for (const app of ['mine', 'theirs']) await both.call('delete an application', `DELETE /app/${app}`);
  for (const type of ['invoice.paid', 'invoice.sent']) {
    await both.call('expunge an event type', `DELETE /event-type/${type}?expunge=true`);
  }
}

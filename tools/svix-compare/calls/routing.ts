import type { Comparison } from '../comparison.js';
import { itemsOf } from '../server.js';
import { comparePaging } from './paging.js';

const APP = '/app/routing';

const ENDPOINTS = {
  all: {},
  paid: { eventTypes: ['invoice.paid'] },
  europe: { channels: ['eu', 'uk'] },
  off: { disabled: true },
};

/** Each with the number of endpoints that should get it. */
const MESSAGES = {
  paid: [{ eventType: 'invoice.paid' }, 2],
  american: [{ eventType: 'invoice.sent', channels: ['us'] }, 1],
  european: [{ eventType: 'invoice.paid', channels: ['eu', 'us'] }, 3],
} as const;

/** Which endpoints get which messages. */
export async function compareRouting(both: Comparison): Promise<void> {
  await both.call('create an application', 'POST /app', { body: { name: 'Routing', uid: 'routing' } });
  for (const [uid, fields] of Object.entries(ENDPOINTS)) {
    const body = { uid, url: `${both.receiver.url}/${uid}`, ...fields };
    await both.call(`create the endpoint ${uid}`, `POST ${APP}/endpoint`, { body });
  }
  for (const [eventId, [fields, count]] of Object.entries(MESSAGES)) {
    await both.call(`publish the ${eventId} message`, `POST ${APP}/msg`, {
      body: { eventId, payload: {}, ...fields },
    });
    await both.call(`list the destinations of the ${eventId} message`, `GET ${APP}/msg/${eventId}/endpoint`, {
      until: (response) => itemsOf(response).filter(({ status }) => status === 0).length >= count,
    });
  }
  await comparePaging(both, 'destinations', `${APP}/msg/european/endpoint?`);

  await both.call('resend to an endpoint that was left out', `POST ${APP}/msg/american/endpoint/paid/resend`);
  await both.call('disable an endpoint', `PATCH ${APP}/endpoint/all`, { body: { disabled: true } });
  await both.call('resend to a disabled endpoint', `POST ${APP}/msg/paid/endpoint/all/resend`);
  await both.call('delete an application', `DELETE ${APP}`);
}

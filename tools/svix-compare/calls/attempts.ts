import type { Comparison } from '../comparison.js';
import { itemsOf, type Response } from '../server.js';
import { timeBetween } from './messages.js';
import { comparePaging } from './paging.js';

const APP = '/app/attempts';
const FLAKY = `${APP}/endpoint/flaky`;
const OF_FLAKY = `${APP}/attempt/endpoint/flaky`;

const lists =
  (count: number) =>
  (response: Response): boolean =>
    itemsOf(response).length === count;

/** Of three messages to one endpoint, the first is delivered and the others fail twice. */
export async function compareAttempts(both: Comparison): Promise<void> {
  const start = await timeBetween();
  const publish = async (name: string, fields: object, attemptsSoFar: number): Promise<void> => {
    const body = { eventType: 'invoice.paid', eventId: name, payload: { name }, ...fields };
    await both.call(`publish the ${name} message`, `POST ${APP}/msg`, { body, keep: { [name]: 'id' } });
    await both.call(`attempts after the ${name} message`, `GET ${OF_FLAKY}`, { until: lists(attemptsSoFar) });
  };
  await both.call('create an application', 'POST /app', { body: { name: 'Attempts', uid: 'attempts' } });
  await both.call('create an endpoint', `POST ${APP}/endpoint`, {
    body: { url: `${both.receiver.url}/flaky`, uid: 'flaky' },
  });
  await both.call('list no attempts', `GET ${OF_FLAKY}`);
  await publish('first', {}, 1);
  both.receiver.failing.add('/flaky');
  const middle = await timeBetween();
  await publish('second', { eventType: 'invoice.sent', channels: ['eu'] }, 3);
  await publish('third', {}, 5);

  await compareLists(both, middle);
  both.receiver.failing.clear();
  await compareResending(both, start);
  await compareExamples(both);
  await both.call('delete an application with messages', `DELETE ${APP}`);
}

async function compareLists(both: Comparison, middle: string): Promise<void> {
  await comparePaging(both, 'attempts', `${OF_FLAKY}?`);
  await comparePaging(both, 'attempted messages', `${FLAKY}/msg?`);
  const filters = ['status=0', 'status=1', 'status=2', 'status=3', 'channel=eu', 'event_types=invoice.paid'];
  const paths = {
    "an endpoint's attempts": OF_FLAKY,
    "a message's attempts": `${APP}/attempt/msg/second`,
    'attempted messages': `${FLAKY}/msg`,
  };
  for (const [what, path] of Object.entries(paths)) {
    const classes = path.includes('/attempt/')
      ? [0, 200, 500].map((code) => `status_code_class=${code}`)
      : [];
    for (const filter of [...filters, ...classes, 'with_content=false']) {
      await both.call(`list ${what} with ${filter}`, `GET ${path}?${filter}`);
    }
    for (const side of ['before', 'after']) {
      await both.call(`list ${what} ${side} a time`, `GET ${path}?${side}=${middle}`);
    }
    await both.call(`send a bad parameter for ${what}`, `GET ${path}?status=9`);
    await both.call(`list ${what} of nothing`, `GET ${path.replace(/flaky|second/, 'missing')}`);
  }
  await both.call('list attempts at one endpoint', `GET ${APP}/attempt/msg/<second>?endpoint_id=flaky`, {
    keep: { attempt: 'data.0.id' },
  });
  await both.call('list attempts at a missing endpoint', `GET ${APP}/attempt/msg/second?endpoint_id=missing`);
  for (const message of ['first', 'second', 'missing']) {
    await both.call(`list the destinations of the ${message} message`, `GET ${APP}/msg/${message}/endpoint`);
  }
  await both.call("get an endpoint's statistics", `GET ${FLAKY}/stats`, {
    until: ({ body }) => (body as { fail?: number }).fail === 4,
  });
  await both.call("get an endpoint's statistics until a time", `GET ${FLAKY}/stats?until=${middle}`);

  const attempt = `${APP}/msg/second/attempt/<attempt>`;
  await both.call('get an attempt', `GET ${attempt}`);
  await both.call("get another message's attempt", `GET ${APP}/msg/first/attempt/<attempt>`);
  await both.call("expunge an attempt's content", `DELETE ${attempt}/content`);
  await both.call('get an expunged attempt', `GET ${attempt}`);
}

async function compareResending(both: Comparison, start: string): Promise<void> {
  const resend = (message: string): string => `POST ${APP}/msg/${message}/endpoint/flaky/resend`;
  const resent = async (what: string, message: string, count: number): Promise<void> => {
    await both.delivery(`deliver ${what}`, { message: `<${message}>`, path: '/flaky', count });
    await both.call(`attempts of ${what}`, `GET ${APP}/attempt/msg/${message}`, { until: lists(count) });
  };
  await both.call('resend a failed message', resend('second'));
  await resent('a resent failure', 'second', 3);
  await both.call('resend a delivered message', resend('first'));
  await resent('a resent success', 'first', 2);
  await both.call('resend a missing message', resend('missing'));

  await both.call('recover an endpoint', `POST ${FLAKY}/recover`, { body: { since: start } });
  await resent('a recovered message', 'third', 3);
  await both.call('list attempted messages after a recovery', `GET ${FLAKY}/msg`);
  await both.call('recover from no time', `POST ${FLAKY}/recover`, { body: {} });
  await both.call('recover from long ago', `POST ${FLAKY}/recover`, {
    body: { since: '2020-01-01T00:00:00Z' },
  });
  await both.call("expunge a message's content", `DELETE ${APP}/msg/first/content`);
  await both.call('list the attempts of an expunged message', `GET ${APP}/attempt/msg/first`);
  await both.call('resend an expunged message', resend('first'));
}

async function compareExamples(both: Comparison): Promise<void> {
  const send = (name: string, eventType: string): Promise<void> =>
    both.call(name, `POST ${FLAKY}/send-example`, { body: { eventType }, keep: { example: 'id' } });
  await send('send an example', 'invoice.paid');
  await both.delivery('deliver an example', { message: '<example>', path: '/flaky' });
  await both.call('get an example', `GET ${APP}/msg/<example>`);
  await send('send a ping', 'svix.ping');
  await send('send an example of a type with none', 'invoice.sent');
  await send('send an example of a missing type', 'missing');
}

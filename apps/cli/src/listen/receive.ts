import { once } from 'node:events';
import type { Context } from '../client/context.js';
import { announce, note } from '../terminal/output.js';
import { untilStopped } from '../terminal/until-stopped.js';
import type { ListenOptions } from './options.js';
import { createReceiver } from './receiver.js';

const HOST = '127.0.0.1';
/** Ctrl-C must not hang on a Hookline that has stopped answering. */
const API_TIMEOUT_MS = 10_000;

/** Verifies and prints the requests of a webhook that exists already, until stopped. */
export async function receiveWithSecret(
  output: { json: boolean },
  secret: string,
  { port = 0 }: ListenOptions,
): Promise<void> {
  const stopped = once(untilStopped(), 'abort');
  const receiver = createReceiver(Promise.resolve(secret), output);
  announce(output, `Listening on ${await receiver.listen({ host: HOST, port })}. Ctrl-C stops.`);
  await stopped;
  await receiver.close();
}

/** Registers a webhook on a loopback port, and verifies and prints its requests until stopped. */
export async function receiveAsNewWebhook(
  context: Context,
  { port = 0, tenant, events }: ListenOptions,
): Promise<void> {
  const { api } = context;
  const stopped = once(untilStopped(), 'abort');
  // The first webhook can overtake the answer that holds its secret, so requests wait for it.
  let learnSecret: (secret: string) => void = () => undefined;
  const receiver = createReceiver(new Promise((resolve) => (learnSecret = resolve)), context);
  const url = await receiver.listen({ host: HOST, port });
  try {
    const { data } = await api.post('/api/webhooks', {
      body: { url, events, tenant },
      timeoutMs: API_TIMEOUT_MS,
    });
    const { id, secret } = data;
    learnSecret(secret);
    announce(context, `Listening on ${url} as endpoint ${id}, for ${events.join(', ')}.`);
    announce(context, 'Ctrl-C deletes the endpoint and stops.');
    await stopped;
    await api
      .delete('/api/webhooks/{id}', { path: { id }, timeoutMs: API_TIMEOUT_MS })
      .catch((error: unknown) => {
        note(`The endpoint was not deleted. Do that later with \`hookline webhooks delete ${id}\`.`);
        throw error;
      });
  } finally {
    await receiver.close();
  }
}

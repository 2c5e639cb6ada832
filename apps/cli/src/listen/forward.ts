import pRetry from 'p-retry';
import { faultOfSecretIn, newSecret } from '#core';
import { followEvents, type FedEvent } from '#sdk';
import { impliedTenant, type Context } from '../client/connection.js';
import { Failure, UsageError } from '../client/exit-code.js';
import { outageNotes } from '../client/failures.js';
import { describeAnswer, type Answer } from '../events/describe-delivery.js';
import { markedType } from '../events/events.js';
import { subscriptionTo } from '../events/subscription.js';
import { announce, note, printLine, untilStopped } from '../terminal/output.js';
import { sentence, shortTime } from '../terminal/words.js';
import { LocalServer } from './local-server.js';
import type { ListenOptions } from './options.js';

/** Relays a tenant's events from the feed to a local server, one at a time, until stopped. */
export async function forwardEvents(context: Context, url: string, options: ListenOptions): Promise<void> {
  const { events, secret = newSecret() } = options;
  const isWanted = subscriptionTo(events);
  const secretFault = faultOfSecretIn(null, secret);
  if (secretFault) throw new UsageError(`--secret ${secretFault}.`);
  const server = new LocalServer(url, secret);
  // With no tenant, the feed would bring every customer's events to this machine.
  const tenant = options.tenant ?? (await impliedTenant(context));
  if (tenant === undefined) throw new UsageError('Say whose events to forward with --tenant.');

  const onOpen = (): void => {
    announce(context, `Forwarding ${events.join(', ')} of the tenant ${tenant} to ${url}. Ctrl-C stops.`);
    if (options.secret === undefined) announce(context, `Requests are signed with ${secret}`);
  };
  const signal = untilStopped();
  signal.addEventListener('abort', () => void server.close());
  for await (const event of followEvents(context.api, { tenant, signal, onOpen, ...outageNotes(note) })) {
    if (!isWanted(event) || event.cancelled_at) continue;
    if (event.deliver_at && Date.parse(event.deliver_at) > Date.now()) {
      note(`${event.id} is scheduled for ${event.deliver_at}, so it is not forwarded.`);
      continue;
    }
    const answer = await postUntilAnswered(server, event, signal);
    const { id, type, test, accepted_at } = event;
    const line = [shortTime(accepted_at), markedType(event), id, describeAnswer(answer)].join('  ');
    printLine(context, { id, type, test, accepted_at, ...answer }, line);
  }
}

/** Later events wait in Hookline meanwhile, so a server that is restarting misses none. */
async function postUntilAnswered(server: LocalServer, event: FedEvent, signal: AbortSignal): Promise<Answer> {
  const post = async (attemptNumber: number): Promise<Answer> => {
    const answer = await server.post(event);
    if (answer.response_status !== null) return answer;
    const reason = sentence(answer.error ?? 'no answer');
    if (attemptNumber === 1 && !signal.aborted) {
      note(`${server.url} did not answer: ${reason} Holding ${event.id} and later events until it does…`);
    }
    throw new Error(reason);
  };
  try {
    return await pRetry(post, { signal, retries: Infinity, minTimeout: 100, maxTimeout: 1000 });
  } catch {
    throw new Failure(
      `Stopped with no answer to ${event.id}, accepted at ${event.accepted_at}. No later event was forwarded.`,
    );
  }
}

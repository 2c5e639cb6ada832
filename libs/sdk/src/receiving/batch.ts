import { WebhookError } from './webhook-error.js';
import { webhookOf, type Webhook } from './webhook.js';

/** Hookline lets no publisher use such an id, so a body of `data` alone is never taken for a batch. */
const BATCH_ID = /^hookline_(test_)?batch_/;
/** The id is an envelope's first member, under whatever name the webhook's format gives it. */
const LEADING_ID = /^\{\s*"[\w-]+"\s*:\s*("(?:[^"\\]|\\.)+")/;

export function isBatchId(signedId: string | undefined): boolean {
  return signedId !== undefined && BATCH_ID.test(signedId);
}

/** `events` is `body`, parsed. */
export function webhooksIn<Event>(events: unknown, body: string): Webhook<Event>[] {
  if (!Array.isArray(events) || events.length === 0) {
    throw new WebhookError(
      'invalid_body',
      'The id is that of a batch, but the body is not a list of events.',
    );
  }
  return itemsOf(body).map((item, index) => {
    const id = LEADING_ID.exec(item)?.[1];
    if (!id) throw new WebhookError('invalid_body', `Event ${index + 1} of the batch has no id.`);
    return webhookOf(JSON.parse(id) as string, events[index], item);
  });
}

/** For code that takes one event at a time. The error's status has Hookline send the events in smaller batches. */
export function onlyEventOf<Event>(webhooks: Webhook<Event>[]): Webhook<Event> {
  const [first] = webhooks;
  if (first && webhooks.length === 1) return first;
  throw new WebhookError(
    'unexpected_batch',
    `The receiver takes one event at a time, and this is a batch of ${webhooks.length}.`,
  );
}

/** The text of each item of a valid JSON array. Writing the parsed items again would round large numbers. */
function itemsOf(array: string): string[] {
  const items: string[] = [];
  let [depth, start] = [0, array.indexOf('[') + 1];
  for (let at = start; depth >= 0; at++) {
    const character = array[at];
    if (character === '"') at = closingQuote(array, at);
    else if (character === '[' || character === '{') depth++;
    else if (character === ']' || character === '}') depth--;
    if (depth < 0 || (depth === 0 && character === ',')) {
      items.push(array.slice(start, at).trim());
      start = at + 1;
    }
  }
  return items;
}

function closingQuote(json: string, opening: number): number {
  let at = opening + 1;
  while (json[at] !== '"') at += json[at] === '\\' ? 2 : 1;
  return at;
}

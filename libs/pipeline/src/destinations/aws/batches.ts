// Sends messages in as few requests as a service's limits allow, so that no bad one takes others with it.
import type { Failure, SendResult } from '#core';
import { failed, type ServiceMessage } from '../services/service-client.js';
import { failureOfThrown, unconfirmed, type AwsService } from './aws-failures.js';

/** A message in the service's own form, with its size as the service counts it. */
export interface Sized<Entry> {
  entry: Entry;
  bytes: number;
}

export interface BatchApi<Entry> {
  service: AwsService;
  limits: { events: number; bytes: number };
  /** A failure if the service could never take it. */
  entryOf(message: ServiceMessage): Sized<Entry> | Failure;
  /** One request. It gives a result for each entry that the response speaks of. */
  send(entries: Entry[], signal: AbortSignal): Promise<(SendResult | undefined)[]>;
}

type Placed<Entry> = Sized<Entry> & { index: number };

export async function publishInBatches<Entry>(
  api: BatchApi<Entry>,
  messages: ServiceMessage[],
  signal: AbortSignal,
): Promise<SendResult[]> {
  const results = messages.map((): SendResult => failed(unconfirmed(api.service)));
  const sendable: Placed<Entry>[] = [];
  for (const [index, message] of messages.entries()) {
    const made = api.entryOf(message);
    if ('code' in made) results[index] = failed(made);
    else if (made.bytes > api.limits.bytes) results[index] = failed(tooLarge(api, made.bytes));
    else sendable.push({ ...made, index });
  }

  // One request at a time, which keeps their order.
  const waiting = packed(sendable, api.limits);
  for (let batch = waiting.shift(); batch && !signal.aborted; batch = waiting.shift()) {
    try {
      const entries = batch.map(({ entry }) => entry);
      const given = await api.send(entries, signal);
      batch.forEach(({ index }, at) => (results[index] = given[at] ?? failed(unconfirmed(api.service))));
    } catch (thrown) {
      const result = failed(failureOfThrown(api.service, thrown));
      // The service took none of them, and did not say which is at fault.
      if (result.kind === 'refused' && batch.length > 1) waiting.unshift(...batch.map((one) => [one]));
      else for (const { index } of batch) results[index] = result;
    }
  }
  return results;
}

function packed<Item extends { bytes: number }>(items: Item[], limits: BatchApi<never>['limits']): Item[][] {
  const batches: Item[][] = [];
  let room = 0;
  for (const item of items) {
    const last = batches.at(-1);
    if (last && last.length < limits.events && item.bytes <= room) last.push(item);
    else {
      batches.push([item]);
      room = limits.bytes;
    }
    room -= item.bytes;
  }
  return batches;
}

function tooLarge<Entry>({ service, limits }: BatchApi<Entry>, bytes: number): Failure {
  const message = `The event is too large for ${service.title}. Its message has ${bytes} bytes, and the limit is ${limits.bytes}.`;
  return { code: 'service.too_large', message };
}

export function bytesOf(texts: string[]): number {
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
}

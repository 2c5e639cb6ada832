import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_EVENT_BYTES, SECOND, jsonMembers, takeBatch, whyNotJson, type BatchLimit } from '#core';
import { HooklineError, type AdminClient, type Schemas } from '#sdk';
import type { Context } from '../client/connection.js';
import { EXIT, Failure, UsageError } from '../client/exit-code.js';
import { STANDARD_INPUT, bytesOfOption, chunksOf, isFile } from '../input/read-input.js';
import { describePlace, splitJson, type Item, type Place } from '../input/split-json.js';
import { outputTaken, print, printLine } from '../terminal/output.js';
import { withProgress, type Progress } from '../terminal/progress.js';
import { counted } from '../terminal/words.js';
import { eventOf, tenantFieldsOf, withTenant } from './envelope.js';

interface PublishOptions {
  data?: string;
  id?: string;
  orderingKey?: string;
  tenant?: string[];
  channel?: string[];
  tag?: string[];
  deliverAt?: string;
}

/** With `--data`, the argument is the event's type. Without, it is a file of whole events. */
export async function publish(
  context: Context,
  argument: string | undefined,
  { data, id, orderingKey, tenant, channel, tag, deliverAt }: PublishOptions,
): Promise<void> {
  if (data === undefined) {
    if ((id ?? orderingKey) !== undefined) {
      throw new UsageError('--id and --ordering-key are for one event, so give its type and --data too.');
    }
    if ((channel ?? tag ?? deliverAt) !== undefined) {
      throw new UsageError(
        '--channel, --tag and --deliver-at are for one event. In a file, give each event its own.',
      );
    }
    return publishFile(context, fileNamedBy(argument), tenant);
  }
  if (argument === undefined) throw new UsageError('--data is for one event, so give its type too.');

  const audience = { ...tenantFieldsOf(tenant), channels: channel, tags: tag, deliver_at: deliverAt };
  const json = eventOf({ type: argument, id, key: orderingKey, ...audience }, await bytesOfOption(data));
  for await (const outcomes of sendEvents(context.api, [[{ place: { position: 1 }, json }]])) {
    for (const outcome of outcomes) {
      if ('error' in outcome) throw new Failure(`The event was refused: ${outcome.error}`);
      printLine(context, { id: outcome.id }, `Published ${outcome.id}.`);
    }
  }
}

function fileNamedBy(argument: string | undefined): string {
  if (argument === undefined && process.stdin.isTTY) {
    throw new UsageError('Give a file, or a type and --data, or pipe events in.');
  }
  if (argument === undefined || argument === STANDARD_INPUT) return STANDARD_INPUT;
  if (existsSync(argument)) return argument;
  throw new UsageError(`There is no file ${argument}. If that is an event's type, give --data too.`);
}

/** Publishes every event of a file or of standard input. One that is refused does not stop the rest. */
async function publishFile({ api, json }: Context, path: string, tenant?: string[]): Promise<void> {
  const total = process.stderr.isTTY && (await isFile(path)) ? await countEvents(path) : undefined;
  let published = 0;
  let refused = 0;
  let last: Place | undefined;
  const summary = (): string =>
    `Published ${counted(published, 'event')}${refused ? `; ${refused} refused` : ''}.`;
  const whereItStopped = (): string =>
    `${summary()} Stopped ${last ? `after ${describePlace(last)}` : 'at the start'}; the next few may have been stored too.`;

  const sendAll = async (progress: Progress): Promise<void> => {
    try {
      for await (const outcomes of sendEvents(api, eventsIn(path, tenant))) {
        for (const outcome of outcomes) {
          if ('id' in outcome) published++;
          else {
            refused++;
            progress.note(`Refused ${describePlace(outcome)}: ${outcome.error}`);
          }
        }
        last = outcomes.at(-1);
        progress.update(published + refused, total);
        if (json) print(outcomes.map((outcome) => JSON.stringify(outcome)).join('\n'));
        await outputTaken();
      }
    } catch (error) {
      if (last) progress.note(whereItStopped());
      throw error;
    }
  };
  await withProgress({ label: 'Publishing', isPrinting: json, ifInterrupted: whereItStopped }, sendAll);

  if (!json) print(summary());
  if (refused > 0) process.exitCode = EXIT.failed;
}

async function* eventsIn(path: string, tenant?: string[]): AsyncGenerator<Item[], void> {
  for await (const items of splitJson(chunksOf(path))) {
    yield items.map(({ place, json }) => ({ place, json: withTenant(json, tenant) }));
  }
}

async function countEvents(path: string): Promise<number> {
  let count = 0;
  for await (const items of eventsIn(path)) count += items.length;
  return count;
}

/** Small enough that progress shows, and that little is in doubt when Hookline goes away. */
const PER_CALL: BatchLimit<Item> = { items: 500, bytes: MAX_EVENT_BYTES, bytesOf: ({ json }) => json.length };

const LONG_WAIT_SECONDS = 5;

type Outcome = Place & ({ id: string } | { error: string });

/** Publishes events in their order, and gives each call's outcomes. It throws when no later call could succeed. */
async function* sendEvents(
  api: AdminClient,
  arrivals: AsyncIterable<Item[]> | Iterable<Item[]>,
): AsyncGenerator<Outcome[], void> {
  for await (const items of arrivals) {
    while (items.length > 0) yield await sendBatch(api, takeBatch(items, PER_CALL));
  }
}

async function sendBatch(api: AdminClient, items: Item[]): Promise<Outcome[]> {
  const faults = items.map(({ json }) => faultOf(json));
  const sound = items.filter((_item, index) => faults[index] === undefined).map(({ json }) => json);
  const results = (await publishWithinRateLimit(api, sound)).values();
  return items.map(({ place }, index) => {
    const { id, detail = faults[index] ?? 'no answer' } = faults[index] ? {} : (results.next().value ?? {});
    return { ...place, ...(id === undefined ? { error: detail } : { id }) };
  });
}

type Result = Schemas['BatchResults']['data'][number];

/** Sends again what a tenant's rate limit turned away, for as long as it takes. Only that, since events may have no ids. */
async function publishWithinRateLimit(api: AdminClient, events: Buffer[]): Promise<Result[]> {
  const results: Result[] = [];
  for (let waiting = [...events.entries()]; ;) {
    const answers = await api.publishAll(waiting.map(([, json]) => json)).then(
      ({ data }) => data,
      (error: unknown): Result[] => {
        if (!(error instanceof HooklineError) || error.status !== 429) throw error;
        return waiting.map(() => ({ status: 429, retry_after: (error.retryAfterMs ?? SECOND) / SECOND }));
      },
    );
    for (const [at, [index]] of waiting.entries()) results[index] = answers[at] ?? { status: 0 };
    waiting = waiting.filter(([index]) => results[index]?.status === 429);
    if (waiting.length === 0) return results;
    const seconds = Math.min(...waiting.map(([index]) => results[index]?.retry_after ?? 1));
    if (seconds >= LONG_WAIT_SECONDS) {
      process.stderr.write(`Waiting ${seconds} s for a tenant's rate limit.\n`);
    }
    await sleep(seconds * SECOND);
  }
}

/** Finds the two faults for which Hookline would refuse the whole call, and not only this event. */
function faultOf(json: Buffer): string | undefined {
  if (json.length > MAX_EVENT_BYTES) return `the event is ${json.length} bytes, over the limit of 1 MiB`;
  return jsonMembers(json) ? undefined : `the event is ${whyNotJson(json)}`;
}

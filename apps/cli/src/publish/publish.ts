import { existsSync } from 'node:fs';
import type { Context } from '../client/context.js';
import { Failure, UsageError } from '../client/exit-code.js';
import { STANDARD_INPUT, bytesOfOption } from '../input/source.js';
import { printLine } from '../terminal/output.js';
import { eventOf } from './envelope.js';
import { publishFile } from './publish-file.js';
import { sendEvents } from './send-events.js';

interface PublishOptions {
  data?: string;
  id?: string;
  orderingKey?: string;
  tenant?: string;
}

/** With `--data`, the argument is the event's type. Without, it is a file of whole events. */
export async function publish(
  context: Context,
  argument: string | undefined,
  { data, id, orderingKey, tenant }: PublishOptions,
): Promise<void> {
  if (data === undefined) {
    if ((id ?? orderingKey) !== undefined) {
      throw new UsageError('--id and --ordering-key are for one event, so give its type and --data too.');
    }
    return publishFile(context, fileNamedBy(argument), tenant);
  }
  if (argument === undefined) throw new UsageError('--data is for one event, so give its type too.');

  const json = eventOf({ type: argument, id, tenant, key: orderingKey }, await bytesOfOption(data));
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

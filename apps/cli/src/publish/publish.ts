import type { Context } from '../client/context.js';
import { Failure, UsageError } from '../exit-code.js';
import { STANDARD_INPUT, bytesOfOption } from '../input/source.js';
import { printLine } from '../terminal/output.js';
import { eventOf } from './envelope.js';
import { publishFile } from './publish-file.js';
import { sendEvent } from './send-events.js';

interface PublishOptions {
  data?: string;
  id?: string;
  orderingKey?: string;
  tenant?: string;
  file?: string;
}

export async function publish(
  context: Context,
  type: string | undefined,
  options: PublishOptions,
): Promise<void> {
  const { data, id, orderingKey, tenant, file } = options;
  if (type === undefined) {
    if ((data ?? id ?? orderingKey) !== undefined) {
      throw new UsageError('--data, --id and --ordering-key are for one event, so give its type too.');
    }
    if (file === undefined && process.stdin.isTTY) {
      throw new UsageError('Give a type and --data, or --file, or pipe events in.');
    }
    return publishFile(context, file ?? STANDARD_INPUT, tenant);
  }

  if (file !== undefined) throw new UsageError('The events in a file have their own types, so give none.');
  if (data === undefined) {
    throw new UsageError("Give the event's data with --data, or a file of events with --file.");
  }
  const event = eventOf({ type, id, tenant, key: orderingKey }, await bytesOfOption(data));
  const verdict = await sendEvent(context.api, event);
  if ('error' in verdict) throw new Failure(`The event was refused: ${verdict.error}`);
  printLine(context, verdict, `Published ${verdict.id}.`);
}

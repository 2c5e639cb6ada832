import type { Context } from '../client/context.js';
import { EXIT } from '../client/exit-code.js';
import { chunksOf, isFile } from '../input/source.js';
import { describePlace, splitJson, type Item, type Place } from '../input/split-json.js';
import { outputTaken, print } from '../terminal/output.js';
import { withProgress, type Progress } from '../terminal/progress.js';
import { counted } from '../terminal/words.js';
import { withTenant } from './envelope.js';
import { sendEvents } from './send-events.js';

/** Publishes every event of a file or of standard input. One that is refused does not stop the rest. */
export async function publishFile({ api, json }: Context, path: string, tenant?: string): Promise<void> {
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

async function* eventsIn(path: string, tenant?: string): AsyncGenerator<Item[], void> {
  for await (const items of splitJson(chunksOf(path))) {
    yield items.map(({ place, json }) => ({ place, json: withTenant(json, tenant) }));
  }
}

async function countEvents(path: string): Promise<number> {
  let count = 0;
  for await (const items of eventsIn(path)) count += items.length;
  return count;
}

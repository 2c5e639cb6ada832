import { trimmed } from '#core';
import type { Context } from '../client/connection.js';
import { Failure } from '../client/exit-code.js';
import { bytesOfOption } from '../input/read-input.js';
import { printResult } from '../terminal/output.js';
import { paragraphs } from '../terminal/words.js';

/** False is what `--no-transform` gives. */
export type TransformOption = string | false | undefined;

export async function scriptOf(option: TransformOption): Promise<string | null | undefined> {
  if (option === undefined) return undefined;
  return option === false ? null : trimmed(await bytesOfOption(option)).toString();
}

export async function previewBody(
  context: Context,
  id: string,
  options: { transform?: TransformOption; event?: string; type?: string; apiVersion?: string },
): Promise<void> {
  const { event, type, apiVersion } = options;
  const transform = await scriptOf(options.transform);
  const body = { webhook_id: id, transform, event_id: event, type, api_version: apiVersion };
  const { data } = await context.api.post('/api/transform-preview', { body });
  if (data.error !== null) {
    if (context.json) printResult(context, data, '');
    throw new Failure(data.error);
  }
  const headers = Object.entries(data.headers).map((header) => header.join(': '));
  printResult(
    context,
    data,
    paragraphs(headers.join('\n'), data.body ?? 'The script cancels this delivery.'),
  );
}

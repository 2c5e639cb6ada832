import type { ReceiverOptions } from './receiver-options.js';
import { WebhookError } from './webhook-error.js';

export interface Refusal {
  status: number;
  headers: Record<string, string>;
  text: string;
}

/** Chooses the answer to an error. Hookline stores its text, so a handler's own message stays out of it. */
export function refusalOf(error: unknown, { onError = console.error }: ReceiverOptions): Refusal {
  const { status, message } =
    error instanceof WebhookError ? error : { status: 500, message: 'The receiver failed.' };
  if (status >= 500) onError(error);
  return { status, headers: { 'Content-Type': 'text/plain; charset=utf-8' }, text: message };
}

import type { Context } from '../client/context.js';
import { describeAnswer, describeDiagnosis, isAccepted } from '../events/describe-delivery.js';
import { EXIT } from '../client/exit-code.js';
import { printResult } from '../terminal/output.js';

export async function sendTest(context: Context, id: string, body: { type?: string }): Promise<void> {
  const result = await context.api.post('/api/webhooks/{id}/test', { path: { id }, body });
  const { event_id, attempt } = result;
  const lines = [
    `Sent ${event_id} to ${attempt.url}`,
    describeAnswer(attempt),
    ...describeDiagnosis(attempt),
  ];
  printResult(context, result, lines.join('\n'));
  if (!isAccepted(attempt)) process.exitCode = EXIT.failed;
}

import type { ReplayResult } from '#store';

/** Why a line of the replay topic is rejected. */
export const REPLAY_REFUSALS: Partial<Record<ReplayResult | 'unreadable', string>> = {
  unreadable: 'the line is not a dead letter: it must be JSON with webhook_id, event_id and serial',
  'no such delivery': 'the delivery that the dead letter names, or its webhook, no longer exists',
  'event cancelled': 'the event was cancelled, so it is never sent',
  disabled: 'the webhook is disabled; enable it and write the line again',
};

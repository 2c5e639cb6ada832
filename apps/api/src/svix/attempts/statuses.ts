// Svix has one set of statuses for attempts and deliveries. `canceled` is for what a script cancelled, and a caller
// that does not ask for `expanded_statuses` gets it as `success`.
import type { AttemptOutcome, DeliveryTerms } from '#store';
import type { DeliveryView } from '../../deliveries/delivery.schemas.js';

/** In the order of their numbers. */
export const STATUS_TEXTS = ['success', 'pending', 'fail', 'sending', 'canceled'] as const;
type StatusText = (typeof STATUS_TEXTS)[number];

export interface Status {
  status: number;
  statusText: StatusText;
}

interface StatusTerms {
  status?: StatusText;
  expanded_statuses: boolean;
}

const OF_OUTCOME = { succeeded: 'success', failed: 'fail', skipped: 'canceled' } as const;

const OF_DELIVERY = {
  delivered: 'success',
  pending: 'pending',
  retrying: 'sending',
  dead: 'fail',
  cancelled: 'fail',
} as const;

const DELIVERIES_WITH = {
  success: 'delivered',
  pending: 'pending',
  sending: 'retrying',
  fail: 'failed',
  canceled: 'skipped',
} as const;

function statusOf(text: StatusText, isExpanded: boolean): Status {
  const statusText = text === 'canceled' && !isExpanded ? 'success' : text;
  return { status: STATUS_TEXTS.indexOf(statusText), statusText };
}

export function statusOfAttempt(outcome: AttemptOutcome, isExpanded: boolean): Status {
  return statusOf(OF_OUTCOME[outcome], isExpanded);
}

export function statusOfDelivery({ status, cancel_reason }: DeliveryView, isExpanded: boolean): Status {
  return statusOf(cancel_reason === 'transform' ? 'canceled' : OF_DELIVERY[status], isExpanded);
}

/** Svix gives a destination the status of its latest attempt, so one that is being retried has failed. */
export function statusOfDestination(delivery: DeliveryView): Status {
  return delivery.status === 'retrying' ? statusOf('fail', false) : statusOfDelivery(delivery, false);
}

export function outcomesWith({ status, expanded_statuses }: StatusTerms): AttemptOutcome[] | undefined {
  if (status === 'success' && !expanded_statuses) return ['succeeded', 'skipped'];
  return status && (Object.keys(OF_OUTCOME) as AttemptOutcome[]).filter((one) => OF_OUTCOME[one] === status);
}

export function deliveriesWith({ status, expanded_statuses }: StatusTerms): DeliveryTerms['status'] {
  if (status === 'success' && !expanded_statuses) return 'delivered or skipped';
  return status && DELIVERIES_WITH[status];
}

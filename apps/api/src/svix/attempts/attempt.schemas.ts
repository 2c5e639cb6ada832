import { z } from 'zod';
import { name } from '#core';
import type { FoundAttempt } from '#store';
import { byField, hidden, shown } from '../../access/withholding.js';
import { wholeNumberInQuery } from '../../http/fields.js';
import { queryFlag } from '../fields.js';
import { NO_PAYLOAD, messageForSupport, type Message } from '../messages/message.js';
import { filters, listQuery, messagePath } from '../messages/message.schemas.js';
import { deliveryPageFields } from '../messages/search-page.js';
import { svixPageFields } from '../paging.js';
import { ATTEMPT_ID, ATTEMPT_IDS } from './attempt-ids.js';
import { STATUS_TEXTS, statusOfAttempt, type Status } from './statuses.js';

export const attemptPath = messagePath.extend({ attemptId: name });
export type AttemptPath = z.infer<typeof attemptPath>;

export const resendPath = messagePath.extend({ id: name });
export type ResendPath = z.infer<typeof resendPath>;

export const statusesQuery = z.strictObject({ expanded_statuses: queryFlag.default(false) });
export type StatusesQuery = z.infer<typeof statusesQuery>;

const statusFields = {
  ...statusesQuery.shape,
  status: wholeNumberInQuery(0, STATUS_TEXTS.length - 1)
    .transform((status) => STATUS_TEXTS[status])
    .optional(),
};

const attemptFields = {
  ...svixPageFields(ATTEMPT_ID),
  ...statusFields,
  status_code_class: wholeNumberInQuery(0, 500).multipleOf(100, 'must be a multiple of 100').optional(),
};

export const messageAttemptsQuery = listQuery(
  filters.extend({ ...attemptFields, endpoint_id: name.optional() }),
);
export type MessageAttemptsQuery = z.infer<typeof messageAttemptsQuery>;

export const endpointAttemptsQuery = listQuery(
  filters.extend({ ...attemptFields, with_msg: queryFlag.default(false) }),
);
export type EndpointAttemptsQuery = z.infer<typeof endpointAttemptsQuery>;

export const attemptedMessagesQuery = listQuery(filters.extend({ ...deliveryPageFields, ...statusFields }));
export type AttemptedMessagesQuery = z.infer<typeof attemptedMessagesQuery>;

export const destinationsQuery = z.strictObject(deliveryPageFields);
export type DestinationsQuery = z.infer<typeof destinationsQuery>;

/** Hookline does not store what triggered an attempt, so every one is reported as scheduled. */
const SCHEDULED = 0;

export interface MessageAttempt extends Status {
  id: string;
  msgId: string;
  endpointId: string;
  url: string;
  timestamp: Date;
  response: string;
  responseStatusCode: number;
  responseDurationMs: number;
  triggerType: number;
  msg?: Message;
}

export function presentAttempt(
  attempt: FoundAttempt,
  ids: Pick<MessageAttempt, 'msgId' | 'endpointId'>,
  { with_content = true, expanded_statuses }: StatusesQuery & { with_content?: boolean },
): MessageAttempt {
  return {
    id: ATTEMPT_IDS.write(attempt),
    ...ids,
    url: attempt.url,
    timestamp: new Date(attempt.at / 1000),
    response: with_content ? responseOf(attempt) : NO_PAYLOAD,
    responseStatusCode: attempt.responseStatus ?? 0,
    responseDurationMs: attempt.durationMs,
    ...statusOfAttempt(attempt.outcome, expanded_statuses),
    triggerType: SCHEDULED,
  };
}

/** If no response came, Svix gives the reason in its place. */
function responseOf({ excerpt, responseStatus, error }: FoundAttempt): string {
  if (excerpt?.length) return excerpt.toString();
  return responseStatus === null ? (error ?? '') : '';
}

export const attemptForSupport = byField<MessageAttempt>({
  ...shown('id', 'msgId', 'endpointId', 'url', 'timestamp'),
  response: hidden,
  ...shown('responseStatusCode', 'responseDurationMs', 'status', 'statusText', 'triggerType'),
  msg: (message) => message && messageForSupport(message),
});

export interface Progress extends Status {
  nextAttempt?: string | null;
}

export type AttemptedMessage = Message & Progress;

export function attemptedMessageForSupport(message: AttemptedMessage): AttemptedMessage {
  const { status, statusText, nextAttempt } = message;
  return { ...messageForSupport(message), status, statusText, nextAttempt };
}

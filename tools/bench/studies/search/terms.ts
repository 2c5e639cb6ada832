// Each term of a call, with a value that is a stored delivery's, one drawn from a list, or one that nothing has.
import { DAY, DEAD_REASONS, DELIVERY_STATUSES, HOUR, MINUTE } from '#core';
import { JOB_STATUSES } from '#store';
import { happens, oneOf } from './chance.js';
import { HISTORY_DAYS, RARE_SUCCESS } from './population.js';
import { AUDIT_ACTIONS, SOURCE_TOPICS } from './seed-operations.js';
import type { Subject } from './subjects.js';

export type Query = Record<string, string>;
export type Term = (subject: Subject) => Query;

const ABSENT_SHARE = 0.15;

function orAbsent(value: string): string {
  return happens(ABSENT_SHARE) ? 'absent' : value;
}

function iso(time: number): string {
  return new Date(time).toISOString();
}

function named(name: string, valueOf: (subject: Subject) => string): Term {
  return (subject) => ({ [name]: valueOf(subject) });
}

export const tenant = named('tenant', (subject) => orAbsent(subject.tenant));
export const webhookId = named('webhook_id', (subject) => subject.webhookId);
export const eventId = named('event_id', (subject) => orAbsent(subject.eventId));
export const id = named('id', (subject) => orAbsent(subject.eventId));
export const type = named('type', (subject) => orAbsent(subject.type));
export const key = named('key', (subject) => orAbsent(subject.key));
export const tag = named('tag', ({ tags }) =>
  orAbsent(oneOf(tags ?? ['customer:cus_1', 'customer:cus_5000'])),
);
export const status = named('status', (subject) =>
  happens(0.5) ? subject.status : oneOf(DELIVERY_STATUSES),
);
export const reason = named('reason', (subject) => subject.reason ?? oneOf(DEAD_REASONS));
export const lastError = named('last_error', (subject) => orAbsent(subject.error ?? 'absent'));

export const response = named('response_status', (subject) => {
  const isUsable = subject.response !== null && subject.response !== RARE_SUCCESS && !happens(ABSENT_SHARE);
  return String(isUsable ? subject.response : oneOf([201, 202, 204, 418, 599]));
});

export const failure = named('response_status', ({ response }) =>
  String(response !== null && response >= 300 ? response : oneOf([418, 500, 503, 599])),
);

/** No index has the successes, so these must be looked for row by row. */
export const rareSuccess = named('response_status', () => String(oneOf([RARE_SUCCESS, 299])));

export const period: Term = ({ at }) => {
  const middle = happens(0.5) ? at.getTime() : Date.now() - Math.random() ** 2 * (HISTORY_DAYS + 2) * DAY;
  const reach = oneOf([MINUTE, HOUR, DAY, 7 * DAY]);
  const [since, until] = [iso(middle - reach), iso(middle + reach)];
  return oneOf<Query>([{ since }, { until }, { since, until }]);
};

export const webhookState = named('state', () => oneOf(['failing', 'paused', 'disabled']));
export const partOfUrl = named('url', (subject) => orAbsent(new URL(subject.url).pathname));
export const externalId = named('external_id', (subject) => orAbsent(subject.externalId));
export const partOfTenant = named('search', (subject) => orAbsent(subject.tenant.slice(-3)));
export const jobStatus = named('status', () => oneOf(JOB_STATUSES));
export const topic = named('topic', () => orAbsent(oneOf(SOURCE_TOPICS)));
export const keyId = named('key_id', (subject) => orAbsent(oneOf(['admin', `key_${subject.tenant}`])));
export const action = named('action', () => orAbsent(oneOf(AUDIT_ACTIONS)));
export const target = named('target', (subject) => orAbsent(subject.webhookId));

/** The usual length, or all that is kept. */
export const steps: Term = () => {
  const [step, keptMs] = oneOf([
    ['minute', 2 * DAY],
    ['hour', 90 * DAY],
    ['day', 90 * DAY],
  ] as const);
  return { step, ...(happens(0.5) && { since: iso(Date.now() - keptMs) }) };
};

export const pageSize: Term = () => ({ limit: happens(0.2) ? '250' : '50' });

export const feedCursor = named('cursor', ({ eventSeq }) =>
  Buffer.from(String(eventSeq - 1)).toString('base64url'),
);

import { z } from 'zod';
import {
  DAY,
  HOUR,
  Json,
  Unreadable,
  assembleEvent,
  type InvalidEvent,
  type EventDefaults,
  type EventField,
  type WebhookEvent,
} from '#core';
import { problemOf } from '../../events/http-intake.js';
import { wholeNumber } from '../../http/fields.js';
import { checkStorable, parseInput } from '../../http/input.pipe.js';
import { Problem } from '../../http/problem.js';
import { applicationIn } from '../applications/application.schemas.js';
import { svixName } from '../fields.js';
import { LONGEST_EVENT_ID } from './message-ids.js';

const jsonOnly = z
  .string()
  .regex(/^application\/json(; ?charset=utf-8)?$/i, 'must be application/json, since only JSON is sent');

const checkedAsEvent = z.unknown().optional();

export const messageIn = z.compile(
  z.strictObject({
    eventType: svixName,
    eventId: svixName.max(LONGEST_EVENT_ID, `must be at most ${LONGEST_EVENT_ID} characters`).optional(),
    payload: z.looseObject({}, 'must be a JSON object'),
    channels: checkedAsEvent,
    tags: checkedAsEvent,
    deliverAt: checkedAsEvent,
    payloadRetentionPeriod: wholeNumber(1, 100_000).optional(),
    payloadRetentionHours: wholeNumber(1, 100_000).optional(),
    application: applicationIn.optional(),
    transformationsParams: z
      .strictObject({
        rawPayload: z.string().optional(),
        headers: z.strictObject({ 'content-type': jsonOnly.optional() }).optional(),
      })
      .optional(),
  }),
);
export type MessageIn = z.infer<typeof messageIn>;

/** The members that become an event's fields, and are checked as any event's are. */
const MEMBERS: Partial<Record<EventField, string>> = {
  type: 'eventType',
  channels: 'channels',
  tags: 'tags',
  deliver_at: 'deliverAt',
};

export interface WrittenMessage {
  /** With an empty `payload`. */
  fields: MessageIn;
  json: Json;
  payload: Json;
}

/** The payload is never parsed, so it stays the bytes that were written. */
export function readMessage(body: Buffer): WrittenMessage {
  try {
    const json = Json.read(body, 'the body');
    if (json.kind !== 'object') throw Unreadable.because('the body is not a JSON object');
    // Svix's server takes `data` for `payload`.
    const payloadName = json.has('payload') ? 'payload' : 'data';
    const payload = json.member(payloadName) ?? Json.of(null);
    const others = json.members.filter(({ name }) => name !== payloadName);
    const given = Object.fromEntries(others.map((member) => [member.name, json.at(member).value]));
    checkStorable(given, [], 'body');
    const fields = parseInput(messageIn, { ...given, payload: payload.kind === 'object' ? {} : 0 }, 'body');
    const raw = fields.transformationsParams?.rawPayload;
    return { fields, json, payload: raw === undefined ? payload : readRawPayload(raw) };
  } catch (error) {
    throw error instanceof Unreadable ? problemOf(error.invalid) : error;
  }
}

function readRawPayload(text: string): Json {
  try {
    return Json.read(Buffer.from(text), 'it');
  } catch (error) {
    const message = `must be JSON, since only JSON is sent, and ${(error as Error).message}`;
    throw Problem.inField('transformationsParams.rawPayload', message);
  }
}

export function eventOf(
  { json, payload }: WrittenMessage,
  defaults: EventDefaults,
): WebhookEvent | InvalidEvent {
  return assembleEvent((field) => {
    if (field === 'data') return { name: 'payload', found: payload };
    const name = MEMBERS[field];
    const found = name === undefined ? undefined : json.member(name);
    return name === undefined || !found ? undefined : { name, found };
  }, defaults);
}

/** A longer time is accepted, since clients send 90 days unasked. */
export function checkPayloadRetention(fields: MessageIn, retentionMs: number): void {
  for (const [field, unit] of [
    ['payloadRetentionPeriod', DAY],
    ['payloadRetentionHours', HOUR],
  ] as const) {
    if ((fields[field] ?? Infinity) * unit >= retentionMs) continue;
    const message = `must be at least ${Math.ceil(retentionMs / unit)}, since payloads are kept that long; give the tenant a shorter retention first`;
    throw Problem.inField(field, message);
  }
}

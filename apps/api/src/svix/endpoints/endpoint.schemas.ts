import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { FORMAT_PRESETS, channelList, faultOfSecretIn, name } from '#core';
import type { Endpoint } from '#store';
import { newWebhook, type WebhookChanges } from '../../webhooks/webhook.schemas.js';
import {
  ONE_THROTTLE,
  applicationPath,
  presentThrottle,
  svixName,
  throttleFields,
  throttleOf,
} from '../fields.js';
import { order, seqPageFields } from '../paging.js';
import { svixIdOf } from './find-endpoint.js';

const webhookFields = newWebhook.shape;

export const endpointPath = applicationPath.extend({ id: name });
export type EndpointPath = z.infer<typeof endpointPath>;

/** Svix reads a secret as base64 with or without its prefix, where Hookline would take a bare one as text. */
export function withSecretPrefix(secret: string): string {
  return /^[A-Za-z\d+/]+=*$/.test(secret) ? `whsec_${secret}` : secret;
}

export const svixSecret = z
  .string()
  .overwrite(withSecretPrefix)
  .pipe(webhookFields.secret.unwrap())
  .refine((secret) => /^wh(sec|sk)_/.test(secret) && !faultOfSecretIn(FORMAT_PRESETS.svix, secret), {
    error: 'must be padded base64, with or without whsec_ before it',
    when: ({ issues }) => issues.length === 0,
  });

/** Patterns are taken too, so that a webhook that has some can be sent back as it was shown. */
const eventTypes = z
  .array(name)
  .min(1, 'must name at least one type, or be null for all')
  .pipe(webhookFields.events)
  .nullish();

/** `filterTypes` is the older clients' name. */
export const endpointFields = z.strictObject({
  url: webhookFields.url.unwrap(),
  description: webhookFields.description,
  uid: svixName.nullish(),
  disabled: z.boolean().optional(),
  eventTypes,
  filterTypes: eventTypes,
  channels: channelList
    .refine(({ length }) => length > 0, 'must name at least one channel, or be null for all')
    .nullish(),
  metadata: webhookFields.metadata,
  version: z.literal(1, 'must be 1, since no other version is stored').nullish(),
  ...throttleFields,
});
type EndpointFields = Partial<Omit<z.infer<typeof endpointFields>, 'version'>>;

export const ONE_LIST_OF_TYPES = z.refine<EndpointFields>(
  ({ eventTypes, filterTypes }) => !eventTypes || !filterTypes || isDeepStrictEqual(eventTypes, filterTypes),
  { path: ['filterTypes'], error: 'differs from eventTypes; give only one of them' },
);

export const endpointUpdate = endpointFields.check(ONE_THROTTLE, ONE_LIST_OF_TYPES);
export type EndpointUpdate = z.infer<typeof endpointUpdate>;

export const endpointIn = endpointFields
  .extend({ secret: svixSecret.optional(), headers: webhookFields.headers })
  .check(ONE_THROTTLE, ONE_LIST_OF_TYPES);
export type EndpointIn = z.infer<typeof endpointIn>;

export const endpointPatch = endpointFields
  .partial()
  .extend({ secret: z.string().overwrite(withSecretPrefix).optional() })
  .check(ONE_THROTTLE, ONE_LIST_OF_TYPES);
export type EndpointPatch = z.infer<typeof endpointPatch>;

export const endpointQuery = z.strictObject({ ...seqPageFields, order: order.default('descending') });
export type EndpointQuery = z.infer<typeof endpointQuery>;

const ALL_TYPES = '*';

/** What a POST or a PUT gives the fields that it leaves out. */
const UNSET = {
  description: '',
  uid: null,
  disabled: false,
  eventTypes: null,
  channels: null,
  metadata: {},
  throttleRate: null,
};

/** The changes to a webhook that some of an endpoint's fields ask for. Its other settings stay as they are. */
export function changesOf(fields: EndpointFields): WebhookChanges {
  const { url, description, uid, disabled, eventTypes, filterTypes, channels, metadata } = fields;
  const clearsTypes = eventTypes === null || filterTypes === null;
  return {
    ...(url !== undefined && { url }),
    description,
    external_id: uid,
    active: disabled === undefined ? undefined : !disabled,
    events: eventTypes ?? filterTypes ?? (clearsTypes ? [ALL_TYPES] : undefined),
    channels,
    metadata,
    rate_limit: throttleOf(fields),
  };
}

/** Like `changesOf`, but a field that is left out gets its default. */
export function settingsOf(fields: EndpointFields): WebhookChanges & { events: string[] } {
  const { events = [ALL_TYPES], ...changes } = changesOf({ ...UNSET, ...fields });
  return { ...changes, events };
}

export interface SvixEndpoint {
  id: string;
  uid: string | null;
  url: string;
  description: string;
  disabled: boolean;
  eventTypes: string[] | null;
  filterTypes: string[] | null;
  channels: string[] | null;
  metadata: Record<string, string>;
  throttleRate: number | null;
  rateLimit: number | null;
  version: 1;
  createdAt: Date;
  updatedAt: Date;
}

export function presentEndpoint(endpoint: Endpoint): SvixEndpoint {
  const types = endpoint.events.includes(ALL_TYPES) ? null : endpoint.events;
  return {
    id: svixIdOf(endpoint),
    uid: endpoint.externalId,
    url: endpoint.url,
    description: endpoint.description,
    disabled: !endpoint.active,
    eventTypes: types,
    filterTypes: types,
    channels: endpoint.channels,
    metadata: endpoint.metadata,
    ...presentThrottle(endpoint.rateLimit),
    version: 1,
    createdAt: endpoint.createdAt,
    updatedAt: endpoint.updatedAt,
  };
}

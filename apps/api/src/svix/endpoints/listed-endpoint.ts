// A row of an import may be an endpoint as Svix lists it.
import { z } from 'zod';
import { name } from '#core';
import { parseInput } from '../../http/input.pipe.js';
import { ONE_THROTTLE } from '../fields.js';
import { ONE_LIST_OF_TYPES, endpointFields, settingsOf, withSecretPrefix } from './endpoint.schemas.js';
import { svixScript } from './transformation.schemas.js';

const ONLY_IN_SVIX = [
  'createdAt',
  'updatedAt',
  'uid',
  'disabled',
  'eventTypes',
  'filterTypes',
  'throttleRate',
  'rateLimit',
];

/** None of these changes what the endpoint is sent. */
const notKept = z.unknown().optional().meta({ readOnly: true });

export const listedEndpoint = z
  .looseObject({
    ...endpointFields.shape,
    id: name.describe("Svix's id, which becomes `svix_id`."),
    secret: z.string().overwrite(withSecretPrefix).optional(),
    transform: svixScript,
    version: notKept,
    createdAt: notKept,
    updatedAt: notKept,
  })
  .check(ONE_THROTTLE, ONE_LIST_OF_TYPES)
  .describe(
    "An endpoint as Svix lists it. It may also have a webhook's other fields, such as `tenant` and `headers`.",
  );

export function isListedEndpoint(row: unknown): row is object {
  if (typeof row !== 'object' || row === null) return false;
  return 'id' in row && !('events' in row) && ONLY_IN_SVIX.some((field) => field in row);
}

/** The same row with a webhook's fields. Those that Svix does not have are passed on unchecked. */
export function asWebhookRow(row: object): object {
  const endpoint = parseInput(listedEndpoint, row, 'webhook');
  const { id, secret, transform } = endpoint;
  const others = Object.entries(row).filter(([field]) => !Object.hasOwn(listedEndpoint.shape, field));
  return {
    ...settingsOf(endpoint),
    svix_id: id,
    format: 'svix',
    secret,
    transform,
    ...Object.fromEntries(others),
  };
}

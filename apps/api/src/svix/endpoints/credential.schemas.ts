import { z } from 'zod';
import { DAY, SECOND, headerName } from '#core';
import { wholeNumber } from '../../http/fields.js';
import { customHeaders, headerValue } from '../../webhooks/webhook.schemas.js';
import { svixSecret } from './endpoint.schemas.js';

export const secretRotation = z.strictObject({
  key: svixSecret.optional(),
  gracePeriodSeconds: wholeNumber(0, (7 * DAY) / SECOND).default(DAY / SECOND),
});
export type SecretRotation = z.infer<typeof secretRotation>;

export const headersIn = z.strictObject({ headers: customHeaders });
export type HeadersIn = z.infer<typeof headersIn>;

export const headersPatch = z.strictObject({
  headers: z.record(headerName, headerValue.nullable()).default({}).describe('Null removes a header.'),
  deleteHeaders: z.array(headerName).default([]),
});
export type HeadersPatch = z.infer<typeof headersPatch>;

export interface EndpointHeaders {
  headers: Record<string, string>;
  /** The names of those whose values are withheld. */
  sensitive: string[];
}

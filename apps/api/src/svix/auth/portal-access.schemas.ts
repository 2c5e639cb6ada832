import { z } from 'zod';
import { DAY, SECOND } from '#core';
import { wholeNumber } from '../../http/fields.js';
import { applicationIn } from '../applications/application.schemas.js';
import { svixName } from '../fields.js';

/** Svix's links last a week, and its users send them by email. */
const LONGEST_SECONDS = (7 * DAY) / SECOND;

/** What a portal token that is not read-only can do. `ManageEndpoint` includes the secret. */
const FULL_ACCESS = ['ViewBase', 'ManageEndpoint', 'ManageTransformations', 'CreateAttempts'] as const;

const sessionId = z.string().regex(/^[\w@-]{1,64}$/, 'must be 1 to 64 letters, digits or any of _ @ -');

const capabilities = z
  .array(z.enum([...FULL_ACCESS, 'ViewEndpointSecret', 'ManageEndpointSecret']))
  .refine(
    (asked) => isViewOnly(asked) || FULL_ACCESS.every((one) => asked.includes(one)),
    `must be ViewBase alone, or include all of ${FULL_ACCESS.join(', ')}, since a link is either read-only or not`,
  );

export function isViewOnly(asked: string[] = []): boolean {
  return asked.length > 0 && asked.every((one) => one === 'ViewBase');
}

export const portalAccessIn = z
  .strictObject({
    application: applicationIn.optional(),
    expiry: wholeNumber(1, LONGEST_SECONDS).default(LONGEST_SECONDS),
    readOnly: z.boolean().optional(),
    capabilities: capabilities.optional(),
    sessionId: sessionId.optional(),
    // No event type can have a flag, so a token sees the same types whichever it has.
    featureFlags: z.array(svixName).optional(),
  })
  .refine(({ readOnly, capabilities }) => !readOnly || !capabilities || isViewOnly(capabilities), {
    path: ['readOnly'],
    error: 'cannot be true with capabilities other than ViewBase',
  });
export type PortalAccessIn = z.infer<typeof portalAccessIn>;

export interface PortalAccessOut {
  url: string;
  token: string;
}

export const tokenExpiry = z.strictObject({
  expiry: wholeNumber(0, LONGEST_SECONDS).default(0),
  sessionIds: z.array(sessionId).max(1000, 'must have at most 1000 entries').default([]),
});
export type TokenExpiry = z.infer<typeof tokenExpiry>;

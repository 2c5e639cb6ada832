// Hookline's notices and tests are events like any other, with ids that no publisher may imitate.
import { newId } from '../ids.js';

export const NOTICE_TYPES = {
  failing: 'hookline.endpoint.failing',
  recovered: 'hookline.endpoint.recovered',
  disabled: 'hookline.endpoint.disabled',
  dead: 'hookline.deliveries.dead',
} as const;
export type NoticeKind = keyof typeof NOTICE_TYPES;

/** This tenant gets a copy of every tenant's notices. The colon keeps it from being a customer's slug. */
export const OPERATOR_TENANT = 'hookline:operator';
export const OWN_ID_PREFIX = 'hookline_';
export const TEST_ID_PREFIX = 'hookline_test_';

export function isOwnType(type: string): boolean {
  return type.startsWith('hookline.');
}

export function isOwnId(id: string): boolean {
  return id.startsWith(OWN_ID_PREFIX);
}

/** The id marks a test, since it is signed in every format and stays with every later attempt. */
export function newTestId(): string {
  return newId('hookline_test');
}

export function isTestId(id: string): boolean {
  return id.startsWith(TEST_ID_PREFIX);
}

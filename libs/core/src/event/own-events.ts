// Hookline tells of its own troubles in events like any other, which no publisher may imitate.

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

export function isOwnType(type: string): boolean {
  return type.startsWith('hookline.');
}

export function isOwnId(id: string): boolean {
  return id.startsWith(OWN_ID_PREFIX);
}

// Reads a person and their role from what providers really send.
import { STAFF_ROLES, type OidcSettings, type StaffRole } from '#core';

export type Claims = Record<string, unknown>;

const LONGEST_NAME = 200;

/** `claim` is a name, which may hold dots as a URL does, or else a path such as `realm_access.roles`. */
export function groupsIn(claims: Claims, claim: string): string[] {
  const value =
    claims[claim] ??
    claim.split('.').reduce<unknown>((part, name) => (part as Claims | null)?.[name], claims);
  if (Array.isArray(value)) return value.filter((group) => typeof group !== 'object').map(String);
  // The whole string counts too, since an LDAP name holds commas.
  if (typeof value === 'string') {
    return [...new Set([value, ...value.split(',')].map((group) => group.trim()))];
  }
  return typeof value === 'object' && value !== null ? Object.keys(value) : [];
}

export function roleOf(groups: string[], { roles }: Pick<OidcSettings, 'roles'>): StaffRole | undefined {
  const given = roles.filter(({ group }) => groups.includes(group)).map(({ role }) => role);
  return STAFF_ROLES.find((role) => given.includes(role));
}

/** An address that the provider calls unverified could be anyone's, so it names nobody. */
export function nameIn({ email, email_verified, preferred_username, sub }: Claims): string {
  const names = [String(email_verified) === 'false' ? undefined : email, preferred_username, sub];
  return printable(
    names.find((name): name is string => typeof name === 'string' && name.trim() !== '') ?? '',
  );
}

export function printable(text: string): string {
  return text.trim().slice(0, LONGEST_NAME).replace(/\p{C}/gu, '?');
}

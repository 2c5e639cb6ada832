// What the audit log keeps of a request, which has not been checked yet.
import { jsonMembers } from '#core';

const MOST_FIELDS = 50;
const LONGEST_TARGET = 600;
const CREDENTIAL = /hl[kp]_[\da-f]{48}|whsec_[\w+/=-]+/g;

/** Only the names. A value could be a secret. */
export function fieldsOf(body: unknown): string[] {
  const members = Buffer.isBuffer(body) ? (jsonMembers(body)?.members ?? []) : [];
  return members.slice(0, MOST_FIELDS).flatMap(({ name }) => /^[a-z_]{1,32}$/.exec(name) ?? []);
}

/** The ids in the path. Whoever revokes a key can easily give the key itself in place of its id. */
export function targetOf(params: object, adminKey: string): string | null {
  const ids = Object.values(params)
    .join('/')
    .replaceAll(adminKey, '[secret]')
    .replace(CREDENTIAL, '[secret]');
  return ids.slice(0, LONGEST_TARGET).replace(/[^ -~]/g, '?') || null;
}

import { isTenantName, jsonMembers, trimmed, whyNotJson } from '#core';
import { UsageError } from '../client/exit-code.js';

interface Head {
  type: string;
  id?: string;
  tenant?: string;
  tenants?: string[];
  key?: string;
  channels?: string[];
  tags?: string[];
  deliver_at?: string;
}

export function tenantFieldsOf(tenants: string[] = []): Pick<Head, 'tenant' | 'tenants'> {
  return tenants.length > 1 ? { tenants } : { tenant: tenants[0] };
}

/** An event with these very bytes as its data. */
export function eventOf(head: Head, data: Buffer): Buffer {
  const json = trimmed(data);
  if (!jsonMembers(json)) throw new UsageError(`--data is ${whyNotJson(json)}.`);
  return Buffer.concat([Buffer.from(`${JSON.stringify(head).slice(0, -1)},"data":`), json, Buffer.from('}')]);
}

/** Adds the tenants to an event that names none. Anything that is not an event is passed on for Hookline to refuse. */
export function withTenant(event: Buffer, tenants: string[] | undefined): Buffer {
  if (tenants === undefined || event.toString('latin1', 0, 1) !== '{') return event;
  const members = jsonMembers(event)?.members;
  if (!members?.length) return event;
  // Hookline takes a null as left out.
  const isNull = ({ start, end }: (typeof members)[number]): boolean =>
    event.toString('latin1', start, end) === 'null';
  if (members.some((member) => isTenantName(member.name) && !isNull(member))) return event;
  const [field, value] = tenants.length > 1 ? ['tenants', tenants] : ['tenant', tenants[0]];
  const own = members.find(({ name }) => name === field);
  if (!own) return Buffer.concat([Buffer.from(`{"${field}":${JSON.stringify(value)},`), event.subarray(1)]);
  return Buffer.concat([
    event.subarray(0, own.start),
    Buffer.from(JSON.stringify(value)),
    event.subarray(own.end),
  ]);
}

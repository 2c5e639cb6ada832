import { isTenantName, jsonMembers, trimmed, whyNotJson } from '#core';
import { UsageError } from '../client/exit-code.js';

interface Head {
  type: string;
  id?: string;
  tenant?: string;
  key?: string;
}

/** An event with these very bytes as its data. */
export function eventOf(head: Head, data: Buffer): Buffer {
  const json = trimmed(data);
  if (!jsonMembers(json)) throw new UsageError(`--data is ${whyNotJson(json)}.`);
  return Buffer.concat([Buffer.from(`${JSON.stringify(head).slice(0, -1)},"data":`), json, Buffer.from('}')]);
}

/** Adds the tenant to an event that names none. Anything that is not an event is passed on for Hookline to refuse. */
export function withTenant(event: Buffer, tenant: string | undefined): Buffer {
  if (tenant === undefined || event.toString('latin1', 0, 1) !== '{') return event;
  const members = jsonMembers(event)?.members;
  if (!members?.length) return event;
  // Hookline takes a null as left out.
  const isNull = ({ start, end }: (typeof members)[number]): boolean =>
    event.toString('latin1', start, end) === 'null';
  if (members.some((member) => isTenantName(member.name) && !isNull(member))) return event;
  const own = members.find(({ name }) => name === 'tenant');
  if (!own) return Buffer.concat([Buffer.from(`{"tenant":${JSON.stringify(tenant)},`), event.subarray(1)]);
  return Buffer.concat([
    event.subarray(0, own.start),
    Buffer.from(JSON.stringify(tenant)),
    event.subarray(own.end),
  ]);
}

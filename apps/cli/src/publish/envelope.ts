import { isJsonObject, jsonMembers, trimmed, whyNotJson } from '#core';
import { UsageError } from '../exit-code.js';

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

/** Gives the event this tenant if it names none. What is no event is left for Hookline to refuse. */
export function withTenant(event: Buffer, tenant: string | undefined): Buffer {
  const members = tenant !== undefined && isJsonObject(event) ? jsonMembers(event)?.members : undefined;
  if (!members?.length || members.some(({ name }) => name === 'tenant')) return event;
  return Buffer.concat([Buffer.from(`{"tenant":${JSON.stringify(tenant)},`), event.subarray(1)]);
}

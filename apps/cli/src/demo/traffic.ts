import { setTimeout as sleep } from 'node:timers/promises';
import type { RecordToWrite, SourceWriter } from '#bus';
import { SECOND } from '#core';
import { reasonOf } from '#runtime';
import { type AdminClient, exactJson } from '#sdk';
import { CATALOGUE, type DemoEventType } from './catalogue.js';
import { newId, oneOf, sometimes, weighted } from './chance.js';
import { type DemoTenant, PORTAL_TENANT, TENANTS } from './customers.js';

const TICK_MS = 250;
const SHARE_OVER_HTTP = 0.2;
const FAULTS_A_SECOND = 1 / 90;

interface Publishers {
  api: AdminClient;
  source: SourceWriter;
}

/** Every type for every tenant, and every fault, so that no screen starts empty. */
export async function publishOneOfEach({ source }: Publishers): Promise<void> {
  const events = TENANTS.flatMap((tenant) => CATALOGUE.map((type) => newEvent(tenant, type)));
  await source.write([...events, ...faultyRecords()]);
}

/** Publishes through Kafka and HTTP until `signal` is aborted. It reports an outage once, and keeps trying. */
export async function keepPublishing(publishers: Publishers, signal: AbortSignal): Promise<void> {
  let isFailing = false;
  while (await sleep(TICK_MS, true, { signal }).catch(() => false)) {
    try {
      await publishTick(publishers, signal);
      isFailing = false;
    } catch (error) {
      if (!isFailing && !signal.aborted) console.error(`The demo cannot publish for now: ${reasonOf(error)}`);
      isFailing = true;
    }
  }
}

async function publishTick({ api, source }: Publishers, signal: AbortSignal): Promise<void> {
  const seconds = TICK_MS / SECOND;
  const length = Math.floor(eventsASecond(Date.now() / SECOND) * seconds + Math.random());
  const events = Array.from({ length }, () => newEvent(weighted(TENANTS), weighted(CATALOGUE)));
  if (sometimes(SHARE_OVER_HTTP)) {
    const bodies = events.map(({ value }) => Buffer.from(value));
    await api.publishAll(bodies, signal);
  } else {
    await source.write(events);
  }
  if (sometimes(FAULTS_A_SECOND * seconds)) await source.write([oneOf(faultyRecords())]);
}

/** A rate that varies smoothly between 10 and 20. */
function eventsASecond(atSeconds: number): number {
  return 15 + 3.5 * Math.sin(atSeconds / 70) + 1.5 * Math.sin(atSeconds / 11);
}

function newEvent(tenant: DemoTenant, type: DemoEventType): RecordToWrite {
  const data = type.makeData();
  const event = { id: newId('evt'), type: type.name, tenant: tenant.id, key: data.id, data };
  return { key: data.id, value: exactJson(event) };
}

/** One that is cut short, one with no type, and one that breaks its schema. */
function faultyRecords(): RecordToWrite[] {
  const payment = { id: newId('pay'), amount: '49.90', currency: 'EUR' };
  const untyped = { id: newId('evt'), tenant: PORTAL_TENANT, data: payment };
  const offSchema = JSON.stringify({ ...untyped, id: newId('evt'), type: 'payment.succeeded' });
  return [offSchema.slice(0, -30), JSON.stringify(untyped), offSchema].map((value) => ({ value }));
}
